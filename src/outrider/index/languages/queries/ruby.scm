(comment) @comment

((class name: (_) @name) @class (#set! qualified))
((module name: (_) @name) @module (#set! qualified))
(superclass [(constant) (scope_resolution)] @base)
((call !receiver method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_mixin "include" "extend" "prepend"))
(module body: (body_statement (method name: (_) @name) @method))
(method name: (_) @name) @function
(singleton_method object: (constant) @owner name: (_) @name) @method
(singleton_method name: (_) @name) @method
(alias name: (_) @name) @function
((call !receiver method: (identifier) @_define arguments: (argument_list (simple_symbol) @name)) @method
  (#any-of? @_define "attr_reader" "attr_writer" "attr_accessor") (#set! leaf))
((call !receiver method: (identifier) @_define arguments: (argument_list . (simple_symbol) @name)) @method
  (#any-of? @_define "define_method" "alias_method"))
((call !receiver method: (identifier) @_test arguments: (argument_list . (string) @name) block: (_)) @function
  (#any-of? @_test "it" "test" "specify" "scenario"))
(assignment left: (constant) @name right: (_) @value) @constant

((call !receiver method: (identifier) @_load arguments: (argument_list (string . (string_content) @from .))) @import
  (#any-of? @_load "require" "autoload") (#set! member "*"))
((call !receiver method: (identifier) @_load arguments: (argument_list (string . (string_content) @from .))) @import
  (#eq? @_load "require_relative") (#set! member "*") (#set! kind "relative"))

((call method: (super) @call arguments: (_) @arguments) (#set! receiver "super"))
((super) @call (#set! receiver "super"))
(call receiver: (_) @receiver method: [(identifier) (constant)] @call arguments: (_)? @arguments)
(call !receiver method: [(identifier) (constant)] @call arguments: (_)? @arguments)
; A bare name may be a variable, but as a statement it is mostly a call.
(body_statement (identifier) @call)
(then (identifier) @call)
