// Typecheck checks that the module's code and tests would compile for each platform that it is given, as GOOS_GOARCH.
// It reads only the declarations of other modules, where `go vet` would compile all of Kubernetes again.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	root, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	for _, platform := range os.Args[1:] {
		if err := typecheck(root, platform); err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Println(platform + ": ok")
	}
}

func typecheck(root, platform string) error {
	goos, goarch, _ := strings.Cut(platform, "_")
	loaded, err := packages.Load(&packages.Config{
		Mode:  packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
		Env:   append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
		Tests: true,
		ParseFile: func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
			file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
			if err == nil && !strings.HasPrefix(name, root+string(os.PathSeparator)) {
				dropBodies(file)
			}
			return file, err
		},
	}, "./...")
	if err != nil {
		return err
	}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 && !strings.HasSuffix(pkg.ID, ".test") { // That one is generated, and has lost its bodies.
			return pkg.Errors[0]
		}
	}
	return nil
}

func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
