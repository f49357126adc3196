; What JavaScript and TypeScript share.

(comment) @comment
(decorator) @decorator

((variable_declarator
  name: (identifier) @name
  value: [
    (call_expression function: (identifier) @_require)
    (member_expression object: (call_expression function: (identifier) @_require))
  ]) @skip
  (#eq? @_require "require"))

(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (class)) @class
(class name: (_) @name) @class
(export_statement "default" @name value: (class !name)) @class
((function_declaration name: (_) @name) @function (#set! clause))
(generator_function_declaration name: (_) @name) @function
((method_definition name: (_) @name) @method (#set! clause))
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(pair key: [(property_identifier) (string)] @name value: [(arrow_function) (function_expression) (generator_function)]) @method
(arguments (function_expression name: (_) @name) @function)
(return_statement (function_expression name: (_) @name) @function)

; `module.exports = function f`, then `exports.f = function`, then `app.f = function`.
((assignment_expression left: (member_expression) @_target right: (function_expression name: (_) @name)) @function
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression property: (_) @name) @_target
  right: [(arrow_function) (function_expression) (generator_function)]) @skip
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)]) @function
  (#any-of? @_object "exports" "module.exports" "this" "window" "globalThis"))
(assignment_expression
  left: (member_expression object: [(identifier) (member_expression)] @owner property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)]) @function
((assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  right: (_) @value) @variable
  (#any-of? @_object "exports" "module.exports"))

((call_expression
  function: [
    (identifier) @_test
    (member_expression object: (identifier) @_test)
    (call_expression function: (member_expression object: (identifier) @_test))
  ]
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)])) @function
  (#any-of? @_test "test" "it"))

; A route's handler has no name, so it goes by its route.
((call_expression
  function: (member_expression object: (identifier) property: (_) @_verb) @name_prefix
  arguments: (arguments . (string) @name [(arrow_function) (function_expression)] .)) @function
  (#any-of? @_verb "get" "post" "put" "patch" "delete" "all") (#match? @name "^./"))

(lexical_declaration kind: "const" (variable_declarator name: (identifier) @name value: (_) @value) @constant)
(variable_declarator name: (identifier) @name value: (_)? @value) @variable
[(arrow_function) (function_expression) (generator_function) (for_statement) (for_in_statement) (class_static_block)] @scope

(import_statement (import_clause (named_imports) @members) source: (_) @from) @import
((import_statement (import_clause (identifier) @alias) source: (_) @from) @import (#set! member "default"))
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @from) @import
((import_statement source: (_) @from) @import (#set! fallback))
((export_statement (export_clause) @members source: (_) @from) @import
  (#set! kind "export"))
((export_statement (namespace_export (_) @alias) source: (_) @from) @import (#set! kind "export"))
((export_statement "*" source: (_) @from) @import (#set! kind "export") (#set! member "*"))

((variable_declarator
  name: [(identifier) @alias (object_pattern) @members]
  value: [
    (call_expression function: (_) @_load arguments: (arguments . (string) @from))
    (await_expression (call_expression function: (_) @_load arguments: (arguments . (string) @from)))
  ]) @import
  (#any-of? @_load "require" "import"))
((variable_declarator
  name: (identifier) @alias
  value: (member_expression
    object: (call_expression function: (identifier) @_load arguments: (arguments . (string) @from))
    property: (_) @member)) @import
  (#eq? @_load "require"))
((assignment_expression
  left: (member_expression) @_target
  right: (call_expression function: (identifier) @_load arguments: (arguments . (string) @from))) @import
  (#eq? @_load "require") (#eq? @_target "module.exports") (#set! kind "export") (#set! member "*"))
((call_expression function: [(identifier) (import)] @_load arguments: (arguments . (string) @from)) @import
  (#any-of? @_load "require" "import") (#set! fallback))

(export_statement "default" [(identifier) @default_export declaration: (_ name: (_) @default_export)])
((export_specifier name: (_) @default_export alias: _ @_alias) (#eq? @_alias "default"))
((assignment_expression
  left: (member_expression) @_target
  right: [(identifier) @default_export (function_expression name: (_) @default_export) (class name: (_) @default_export)])
  (#eq? @_target "module.exports"))

(call_expression
  function: [(identifier) @call (member_expression object: (_) @receiver property: (_) @call)]
  arguments: [(arguments) @arguments (template_string) @argument])
((call_expression function: (super) @call arguments: (_) @arguments) (#set! receiver "super"))
(new_expression
  constructor: [(identifier) @call (member_expression object: (_) @receiver property: (_) @call)]
  arguments: (_)? @arguments)
(decorator [(identifier) @call (member_expression object: (_) @receiver property: (_) @call)])
