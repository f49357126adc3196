# Every Ruby process of a test command loads this first. It loads no gem, as Bundler has yet to choose their versions.
module OutriderHook
  ONLY = File.read(File.join(__dir__, "only"), encoding: "UTF-8").split("\0")
  NEVER_STARTED = File.read(File.join(__dir__, "never_started"))
  REPORT = File.join(__dir__, "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.jsonl")
  TEST_FILE = %r{/(test_(?!helper)[^/]*|[^/]*_(test|spec))\.rb\z}
  OUTCOMES = []

  class << self
    def selected?(file)
      ONLY.empty? || ONLY.include?(File.expand_path(file.to_s))
    end

    # All test files are loaded even for a few tests, since one may rely on what another requires.
    def selected_class?(tests, methods)
      places = methods.map { |name| tests.method_defined?(name) && tests.instance_method(name).source_location }
      ONLY.empty? || [*places, place_of(tests)].any? { |place| place && selected?(place[0]) }
    end

    def report(id, outcome, message = "", seconds = 0)
      OUTCOMES << outcome
      id = id.gsub(/:0x\h+/, "") # an object's address differs from run to run
      line = %({"id":#{quoted(id)},"outcome":"#{outcome}","message":#{quoted(message)},"seconds":#{seconds.to_f}}\n)
      File.open(REPORT, "ab") { |file| file.write(line) }
    end

    def describe(error)
      frames = Array(error.backtrace).grep_v(%r{/gems/|/lib/ruby/}).reject { |frame| frame.start_with?(__dir__) }
      ["#{error.class}: #{text(error.message)}", *frames.first(12).map { |frame| "  from #{text(frame)}" }].join("\n")
    end

    # From here on, processes are started by tests. If one of them is a runner, its tests are not the project's.
    def leave
      ENV["RUBYOPT"] &&= ENV["RUBYOPT"].sub("-routrider_hook", "")
      ENV["SPEC_OPTS"] &&= ENV["SPEC_OPTS"].sub("--require outrider_rspec --no-fail-fast", "")
    end

    def ended(error)
      if OUTCOMES.empty? && error && !error.is_a?(SystemExit)
        # The error that ends the loading of a test file reaches no runner.
        places = [*Array(error.backtrace).reverse, error.message].map { |line| text(line)[/\A.+?(?=:\d+)/].to_s }
        file = places.find { |place| place =~ TEST_FILE && place !~ %r{/gems/} }
        report(File.expand_path(file), "broken", describe(error)) if file
      elsif ONLY.any? && OUTCOMES.any? && (OUTCOMES - %w[passed skipped]).empty?
        exit(0) # a few tests can't reach a limit on coverage
      end
    end

    private

    def place_of(tests)
      Object.const_source_location(tests.name)
    rescue NameError, TypeError
      nil
    end

    def text(value)
      value.to_s.dup.force_encoding("UTF-8").scrub
    end

    def quoted(value)
      %("#{text(value).gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}")
    end
  end

  parts = { "Minitest::Test" => "outrider_minitest", "Test::Unit::TestCase" => "outrider_test_unit" }
  name_of = Module.instance_method(:name)
  TracePoint.new(:end) do |trace|
    part = parts.delete(name_of.bind(trace.self).call)
    load File.join(__dir__, "#{part}.rb") if part
  end.enable

  process = Process.pid
  at_exit { ended($!) if Process.pid == process }
end
