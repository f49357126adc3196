module OutriderHook
  module MinitestResults
    def start(*)
      OutriderHook.leave
      super
    end

    def record(result)
      tests = result.respond_to?(:klass) ? result.klass : result.class.name
      file, = result.respond_to?(:source_location) ? result.source_location : result.method(result.name).source_location
      # A spec's tests are numbered, so a new one would rename those after it.
      id = "#{File.expand_path(file.to_s)}::#{tests} > #{result.name.sub(/\Atest_\d{4}_/, "")}"
      outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      OutriderHook.report(id, outcome, outcome == "failed" ? outrider_message(result.failure) : "", result.time)
      super
    end

    private

    def outrider_message(failure)
      error = failure.respond_to?(:error) ? failure.error : failure
      is_in_setup = Array(error.backtrace).any? { |frame| frame =~ /[`#']setup'\z/ }
      [(NEVER_STARTED if is_in_setup), OutriderHook.describe(error)].compact.join("\n")
    end
  end

  module MinitestChoice
    def runnable_methods
      methods = super
      OutriderHook.selected_class?(self, methods) ? methods : []
    end
  end

  Minitest::CompositeReporter.prepend(MinitestResults)
  Minitest::Test.singleton_class.prepend(MinitestChoice)
end
