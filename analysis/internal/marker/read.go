package marker

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A reader fills in a File.
type reader struct {
	*File
	text      string
	positions *token.File
	comments  []*ast.CommentGroup
	// taken are the comments that belong to a declaration.
	taken map[*ast.CommentGroup]bool
	doc   *source.Document // of the type in hand
}

func read(file *source.File) source.Foreign {
	r := &reader{File: &File{Source: file}, text: file.Text, taken: map[*ast.CommentGroup]bool{}}
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", file.Text, parser.ParseComments|parser.SkipObjectResolution)
	if list, broken := errors.AsType[scanner.ErrorList](err); broken {
		r.readBroken(list[0])
		return r.File
	}
	r.Package, r.positions, r.comments = parsed.Name.Name, files.File(parsed.FileStart), parsed.Comments
	r.IsGenerated = ast.IsGenerated(parsed)
	for _, spec := range parsed.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		if r.Imports = append(r.Imports, Import{Path: path}); spec.Name != nil {
			r.Imports[len(r.Imports)-1].Name = spec.Name.Name
		}
	}
	previous := parsed.Name.End()
	for _, decl := range parsed.Decls {
		r.declaration(decl, previous)
		previous = decl.End()
	}
	r.readLooseComments()
	slices.SortFunc(r.Rules, func(a, b *Marker) int { return a.Span.Start - b.Span.Start })
	return r.File
}

// readBroken finds the rules by their lines, so that they can be said to be unchecked.
func (r *reader) readBroken(err *scanner.Error) {
	at := source.Span{Start: err.Pos.Offset, End: r.Source.LineAround(err.Pos.Offset).End}
	r.Err = &source.Error{Location: source.Location{File: r.Source, Span: at}, Message: err.Msg}
	r.doc = source.NewDocument(r.Source, "", source.Span{}, source.Span{})
	for number := 1; number <= r.Source.LineCount(); number++ {
		line := r.Source.Line(number)
		if text := strings.TrimLeft(r.text[line.Start:line.End], " \t"); strings.HasPrefix(text, "//") {
			if m := r.marker(source.Span{Start: line.End - len(text), End: line.End}, onField); m.IsRule() {
				r.Rules = append(r.Rules, m)
			}
		}
	}
}

func (r *reader) span(node ast.Node) source.Span {
	return source.Span{Start: r.positions.Offset(node.Pos()), End: r.positions.Offset(node.End())}
}

func (r *reader) declaration(decl ast.Decl, previous token.Pos) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if name := decl.Name.Name; decl.Recv.NumFields() == 1 && (name == "MarshalJSON" || name == "MarshalText") {
			r.Marshalers = append(r.Marshalers, r.expr(decl.Recv.List[0].Type).Name)
		}
	case *ast.GenDecl:
		for i, spec := range decl.Specs {
			if spec, isType := spec.(*ast.TypeSpec); isType && !decl.Lparen.IsValid() {
				r.namedType(spec, decl, r.commentsAbove(previous, decl, decl.Doc))
			} else if isType && i == 0 {
				r.namedType(spec, spec, r.commentsAbove(decl.Lparen, spec, spec.Doc))
			} else if isType {
				r.namedType(spec, spec, r.commentsAbove(decl.Specs[i-1].End(), spec, spec.Doc))
			}
		}
	}
}

func (r *reader) namedType(spec *ast.TypeSpec, whole ast.Node, above []*ast.CommentGroup) {
	r.doc = source.NewDocument(r.Source, "type", r.span(spec.Name), r.extent(whole, above))
	decl := &Decl{File: r.File, Name: spec.Name.Name, IsAlias: spec.Assign.IsValid(), start: r.span(whole).Start}
	decl.Node = r.doc.Root.Get("metadata")
	r.annotate(decl, r.doc.Root, onType, above, spec.Comment)
	if decl.Type = r.expr(spec.Type); spec.TypeParams != nil {
		decl.Type = &Expr{}
	}
	decl.refuseMisplacedItems()
	r.Types, r.docs = append(r.Types, decl), append(r.docs, r.doc)
}

// extent is a declaration with the comments above it.
func (r *reader) extent(decl ast.Node, above []*ast.CommentGroup) source.Span {
	span := r.span(decl)
	if len(above) > 0 {
		span.Start = r.span(above[0]).Start
	}
	return span
}

func (r *reader) expr(written ast.Expr) *Expr {
	switch written := written.(type) {
	case *ast.Ident:
		return &Expr{Form: Named, Name: written.Name}
	case *ast.SelectorExpr:
		return &Expr{Form: Named, Package: r.expr(written.X).Name, Name: written.Sel.Name}
	case *ast.StarExpr:
		return r.expr(written.X)
	case *ast.ArrayType:
		return &Expr{Form: Slice, Elem: r.expr(written.Elt)}
	case *ast.MapType:
		return &Expr{Form: Map, Elem: r.expr(written.Value)}
	case *ast.StructType:
		e, previous := &Expr{Form: Struct}, written.Fields.Opening
		for _, field := range written.Fields.List {
			if decl := r.field(field, r.commentsAbove(previous, field, field.Doc)); decl != nil {
				e.Fields = append(e.Fields, decl)
			}
			previous = field.End()
		}
		return e
	}
	return &Expr{}
}

// field gives nil for one that is not in the JSON.
func (r *reader) field(field *ast.Field, above []*ast.CommentGroup) *Decl {
	name := r.span(field.Type)
	if len(field.Names) > 0 {
		name = r.span(field.Names[0])
	}
	decl := &Decl{File: r.File, Name: r.text[name.Start:name.End], start: r.span(field).Start}
	holder := r.doc.Root.Add(decl.Name, name, r.doc.NewNode(source.Mapping, r.extent(field, above)))
	decl.Node = holder.Add("field", name, r.doc.NewNode(source.Mapping, name))
	var tag string
	if field.Tag != nil {
		tag, _ = strconv.Unquote(field.Tag.Value) // The parser has checked it.
	}
	tag, isTagged := reflect.StructTag(tag).Lookup("json")
	options := strings.Split(tag, ",")
	decl.OmitEmpty, decl.OmitZero = slices.Contains(options[1:], "omitempty"), slices.Contains(options[1:], "omitzero")
	if !slices.Contains(options[1:], "inline") {
		decl.JSON = options[0]
	}
	r.annotate(decl, holder, onField, above, field.Comment)
	decl.Type = r.expr(field.Type)
	decl.refuseMisplacedItems()
	decl.Gated = decl.Gated || len(field.Names) > 0 && !ast.IsExported(decl.Name) // controller-gen has a flag for these
	if isTagged && tag != "-" {
		return decl
	}
	for _, m := range decl.Markers {
		m.ignore("controller-gen leaves this field out of the CRD, and the rule with it: give the field a name in a `json` tag")
	}
	return nil
}
