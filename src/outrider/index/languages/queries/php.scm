(comment) @comment
(attribute_group) @decorator

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(base_clause [(name) (qualified_name)] @base)
(class_interface_clause [(name) (qualified_name)] @base)
(use_declaration [(name) (qualified_name)] @base)
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method
(enum_case name: (_) @name value: (_)? @value) @constant
(const_declaration (const_element . (name) @name (_) @value)) @constant
(property_declaration (property_element name: (variable_name (name) @name) default_value: (_)? @value)) @variable
((function_call_expression
  function: (name) @_define
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument) @value)) @constant
  (#eq? @_define "define"))
(anonymous_class) @scope

(namespace_definition name: (_) @package)
((namespace_use_declaration) @import @from (#set! separator "\\"))
((_
  ["require" "require_once" "include" "include_once"]
  [
    (string . (string_content) @from .)
    (encapsed_string . (string_content) @from .)
    (parenthesized_expression [(string . (string_content) @from .) (encapsed_string . (string_content) @from .)])
  ]) @import
  (#set! member "*") (#set! kind "relative"))
((_
  ["require" "require_once" "include" "include_once"]
  [
    (binary_expression left: (_) @_folder right: (_ . (string_content) @from .))
    (parenthesized_expression (binary_expression left: (_) @_folder right: (_ . (string_content) @from .)))
  ]) @import
  (#any-of? @_folder "__DIR__" "dirname(__FILE__)") (#set! before ".") (#set! member "*") (#set! kind "relative"))

((scoped_call_expression scope: (relative_scope "parent") name: (name) @call arguments: (_) @arguments)
  (#set! receiver "super"))
(scoped_call_expression scope: (_) @receiver name: (name) @call arguments: (_) @arguments)
(member_call_expression object: (_) @receiver name: (name) @call arguments: (_) @arguments)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @call arguments: (_) @arguments)
((function_call_expression function: [(name) (qualified_name)] @call arguments: (_) @arguments) (#set! qualified))
((object_creation_expression [(name) (qualified_name)] @call (arguments)? @arguments) (#set! qualified))
