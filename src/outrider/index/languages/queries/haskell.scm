[(comment) (haddock)] @comment
(pragma) @prefix
[(header) (data_constructor) (field)] @documented

(data_type name: (_) @name) @type
(newtype name: (_) @name) @type
(type_synonym name: (_) @name) @type
(type_family name: (_) @name) @type
(data_family name: (_) @name) @type
(class name: (_) @name) @trait
(instance
  patterns: (type_patterns [
    (name) @name
    (parens type: (apply constructor: [(name) @name (apply constructor: (name) @name)]))
  ] .)) @extension
(instance name: (_) @base)

(local_binds (signature name: (_) @name) @skip)
; A signature and the equations after it are one definition.
((signature name: [(variable) @name (prefix_id (operator) @name)]) @function (#set! clause))
((declarations (bind name: (variable) @name match: (match expression: (literal) @value)) @constant) (#set! clause))
((function name: [(variable) @name (prefix_id (operator) @name)]) @function (#set! clause))
((function . (infix operator: [(operator) @name (infix_id (variable) @name)]) match: (_)) @function (#set! clause))
((declarations (bind name: [(variable) @name (prefix_id (operator) @name)]) @function) (#set! clause))
((instance_declarations (bind name: [(variable) @name (prefix_id (operator) @name)]) @function) (#set! clause))
((class_declarations (bind name: [(variable) @name (prefix_id (operator) @name)]) @function) (#set! clause))

((apply function: [(variable) (constructor) (qualified)] @call argument: (_) @argument) (#set! qualified))
((infix left_operand: [(variable) (qualified)] @call operator: (operator) @_apply right_operand: (_) @argument)
  (#eq? @_apply "$") (#set! qualified))
