module OutriderHook
  module TestUnitResults
    def run(result, *, **)
      OutriderHook.leave
      return unless OutriderHook.selected_class?(self.class, [method_name])

      known = result.faults.size
      super
      faults = result.faults.drop(known).grep_v(Test::Unit::Notification)
      failure = faults.find { |fault| fault.is_a?(Test::Unit::Failure) || fault.is_a?(Test::Unit::Error) }
      message = failure.respond_to?(:exception) ? OutriderHook.describe(failure.exception) : failure&.long_display
      file, = method(method_name).source_location
      id = "#{File.expand_path(file)}::#{self.class.name} > #{local_name.sub(/\Atest: /, "")}"
      OutriderHook.report(id, failure ? "failed" : faults.any? ? "skipped" : "passed", message, elapsed_time)
    end
  end

  Test::Unit::TestCase.prepend(TestUnitResults)
end
