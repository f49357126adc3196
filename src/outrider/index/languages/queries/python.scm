(comment) @comment
(expression_statement . [(string) (concatenated_string)] @docstring .)
(decorator) @decorator

(class_definition name: (identifier) @name) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition name: (identifier) @name) @function
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
((assignment left: (identifier) @name right: (_)? @value) @variable (#set! leaf))
(assignment left: (pattern_list (identifier) @name)) @variable

(import_statement name: (dotted_name) @from @alias) @import
(import_statement name: (aliased_import name: (_) @from alias: (_) @alias)) @import
(import_from_statement
  module_name: (_) @from
  name: [(dotted_name) @member (aliased_import name: (_) @member alias: (_) @alias)]) @import
((import_from_statement module_name: (_) @from (wildcard_import)) @import (#set! member "*"))

(call
  function: [(identifier) @call (attribute object: (_) @receiver attribute: (_) @call)]
  arguments: [(argument_list) @arguments (generator_expression) @argument])
(decorator [(identifier) @call (attribute object: (_) @receiver attribute: (_) @call)])
