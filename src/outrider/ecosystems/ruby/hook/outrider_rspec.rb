require "outrider_hook"

module OutriderHook
  module RSpecFiles
    attr_reader :outrider_loading

    def files_to_run
      super.select { |file| OutriderHook.selected?(file) }
    end

    private

    def load_file_handling_errors(method, file)
      @outrider_loading = file
      super
    ensure
      @outrider_loading = nil
    end
  end

  module RSpecResults
    OUTCOME_OF = { passed: "passed", failed: "failed" }.freeze

    def notify_non_example_exception(error, *)
      OutriderHook.report(RSpec.configuration.outrider_loading || "rspec", "broken", OutriderHook.describe(error))
      super
    end

    # In the order in which they are written, so that namesakes keep their numbers.
    def finish
      examples.sort_by { |example| example.metadata[:scoped_id].split(":").map(&:to_i) }.each do |example|
        result = example.execution_result
        message = example.exception ? OutriderHook.describe(example.exception) : ""
        OutriderHook.report(outrider_id(example), OUTCOME_OF.fetch(result.status, "skipped"), message, result.run_time)
      end
      super
    end

    private

    # An example without a description gets one from its matcher, but only if it comes that far.
    def outrider_id(example)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      name = example.metadata[:description_args].empty? ? "(unnamed)" : example.description
      "#{File.expand_path(example.metadata[:rerun_file_path])}::#{[*groups, name].join(" > ")}"
    end
  end

  leave
  RSpec::Core::Configuration.prepend(RSpecFiles)
  RSpec::Core::Reporter.prepend(RSpecResults)
end
