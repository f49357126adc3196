<?php
// Every PHP process of a test command loads this first. It acts if that process is PHPUnit.
(static function () {
    $words = $_SERVER['argv'] ?? [''];
    if (!preg_match('/^(simple-)?phpunit(-[\d.]+)?(\.phar)?$/', basename($words[0])) || getenv('OUTRIDER_IN_PHPUNIT')) {
        return;
    }
    // From here on, processes are started by tests. If one of them is PHPUnit, its tests are not the project's.
    putenv('OUTRIDER_IN_PHPUNIT=1');
    $_ENV['OUTRIDER_IN_PHPUNIT'] = $_SERVER['OUTRIDER_IN_PHPUNIT'] = '1';

    $report = sprintf('%s/report-%.3F-%d', __DIR__, microtime(true), getmypid());
    $options = ['--log-junit', "$report.xml"];
    $filter = json_decode(file_get_contents(__DIR__ . '/filter.json'));
    if ($filter && !preg_grep('/^--filter\b/', $words)) {
        array_push($options, '--filter', $filter, '--no-coverage');
    }
    $kept = [];
    foreach (array_slice($words, 1, null, true) as $at => $word) {
        if (!preg_match('/^--(log-junit|stop-on-)/', $word) && $words[$at - 1] !== '--log-junit') {
            $kept[] = $word;
        }
    }
    $GLOBALS['argv'] = $_SERVER['argv'] = array_merge([$words[0]], $options, $kept);
    $GLOBALS['argc'] = $_SERVER['argc'] = count($_SERVER['argv']);

    // A file that can't be loaded, or a fatal error, ends PHPUnit before it has written anything.
    register_shutdown_function(static function () use ($report) {
        clearstatcache();
        $testFiles = preg_grep('#^(?!.*/(vendor|PHPUnit)/).*Test\.php$#', get_included_files());
        if (!$testFiles || (is_file("$report.xml") && filesize("$report.xml"))) {
            return;
        }
        $place = is_file("$report.xml") ? 'phpunit' : end($testFiles);
        $case = ['id' => $place, 'outcome' => 'broken'];
        file_put_contents("$report.jsonl", json_encode($case, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
    });
})();
