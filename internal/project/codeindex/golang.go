package codeindex

import (
	"go/ast"
	"go/parser"
	"go/token"
)

// goNames gives a method as "Type.Method". A file with a syntax error gives what can be read.
func goNames(source []byte) (names []string) {
	parsed, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if parsed == nil {
		return nil
	}
	add := func(prefix string, idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.IsExported() {
				names = append(names, prefix+ident.Name)
			}
		}
	}
	ast.Inspect(parsed, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.TypeSpec:
			add("", n.Name)
		case *ast.ValueSpec:
			add("", n.Names...)
		case *ast.FuncDecl:
			if n.Recv == nil {
				add("", n.Name)
			} else if owner := receiver(n.Recv); ast.IsExported(owner) {
				add(owner+".", n.Name)
			}
		}
		return false
	})
	return names
}

// receiver returns the T of (t *T[K]).
func receiver(fields *ast.FieldList) string {
	for _, field := range fields.List {
		for n := range ast.Preorder(field.Type) {
			if ident, ok := n.(*ast.Ident); ok {
				return ident.Name
			}
		}
	}
	return ""
}
