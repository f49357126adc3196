(template_declaration parameters: (_) @prefix)
(template_declaration (requires_clause) @prefix)

((class_specifier name: (_) @name body: (_)) @class (#set! qualified))
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
((function_definition
  declarator: (function_declarator
    declarator: (identifier) @_test
    parameters: (parameter_list . (parameter_declaration) @owner . (parameter_declaration) @name .))
  body: (_)) @function
  (#any-of? @_test "TEST" "TEST_F" "TEST_P" "TYPED_TEST"))
; A pure virtual method is all that an interface has.
((field_declaration "virtual" declarator: (_) @name . default_value: (_)) @method (#set! declarator))
((field_declaration declarator: (_) @name . default_value: (_) @value) @variable (#set! declarator) (#set! leaf))

(call_expression
  function: [
    (template_function name: (_) @call)
    (field_expression argument: (_) @receiver field: (template_method name: (_) @call))
  ]
  arguments: (_) @arguments)
((call_expression function: (qualified_identifier) @call arguments: (_) @arguments) (#set! qualified))
((new_expression type: [(type_identifier) (qualified_identifier) (template_type)] @call arguments: (_)? @arguments)
  (#set! qualified))
((compound_literal_expression type: [(type_identifier) (qualified_identifier) (template_type)] @call value: (_) @arguments)
  (#set! qualified))
