# The scripts share one scope, so tsc is the one that can tell which names are defined.
root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020}
rules:
  no-undef: "off"
  no-unused-vars: [error, {vars: local}]
  eqeqeq: error
  prefer-const: error
  semi: error
  max-len: [error, 110]
