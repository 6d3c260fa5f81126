// Package query answers an editor's questions about a place in a file:
// completion, hover, signatures, navigation, symbols, tokens and hints.
package query
