package fleet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const cancels = ", and one failure cancels all the object's operations"

// Check finds the entries of a fleet.yaml that can never work. The catalog, which may be nil, tells which kinds are namespaced.
func Check(file *source.File, catalog *schema.Catalog) []diag.Diagnostic {
	docs := file.Documents()
	if len(docs) == 0 {
		return nil
	}
	if err := docs[0].Err; err != nil {
		return []diag.Diagnostic{diag.New(diag.YAMLSyntax, err.Location, "%s", err.Message)}
	}
	root := docs[0].Root
	l := &linter{catalog: catalog, found: checkShape(root)}
	if len(l.found) > 0 {
		return l.found
	}
	for _, options := range optionsIn(root) {
		l.checkKeys(at(options, "diff"), "comparePatches")
		for _, entry := range entriesOf(options) {
			l.checkEntry(entry)
		}
		if options != root {
			l.checkTwins(options)
		}
	}
	return l.found
}

type linter struct {
	catalog *schema.Catalog
	found   []diag.Diagnostic
}

func (l *linter) warn(node *source.Node, format string, args ...any) {
	l.found = append(l.found, diag.New(diag.FleetPatch, node.Head(), format, args...))
}

// checkKeys reports whether a map has known fields alone.
func (l *linter) checkKeys(parent *source.Node, known ...string) bool {
	before := len(l.found)
	for _, field := range parent.Fields() {
		// Fleet's decoder takes a name in any case.
		if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, field.Name) }) {
			l.warn(field.Key, "Fleet does not read a field %q here%s", field.Name, diag.DidYouMean(field.Name, known))
		}
	}
	return len(l.found) == before
}

// checkTwins finds the entries of a target that are lost when Fleet merges them with the bundle's.
func (l *linter) checkTwins(target *source.Node) {
	nodes, all := entriesOf(target), readEntries(target)
	for i, p := range all {
		if first := slices.IndexFunc(all, p.isTwinOf); first < i {
			l.warn(nodes[i], "from v0.16 Fleet keeps only a target's first entry for the same objects: add this to the one on line %d",
				nodes[first].Line())
		}
	}
}

func (l *linter) checkEntry(entry *source.Node) {
	p := readEntry(entry)
	if !l.checkKeys(entry, "apiVersion", "kind", "namespace", "name", "jsonPointers", "operations") {
		return
	}
	if problem := checkAPIVersion(entry); problem != "" {
		l.warn(at(entry, "apiVersion"), "%s", problem)
		return
	}
	if len(p.JSONPointers) == 0 && len(p.Operations) == 0 {
		l.warn(entry, "this entry has neither jsonPointers nor operations, so it hides nothing")
		return
	}
	l.checkTarget(entry, p)
	for _, pointer := range at(entry, "jsonPointers").Items() {
		if problem := pointerProblem(pointer.Str()); problem != "" {
			l.warn(pointer, "%s: Fleet skips this pointer", problem)
		}
	}
	for i, operation := range at(entry, "operations").Items() {
		l.checkOperation(operation, p.Operations[i])
	}
}

// checkTarget reports the first reason why an entry, or one of its mechanisms, matches no object.
func (l *linter) checkTarget(entry *source.Node, p ComparePatch) {
	patches := slices.ContainsFunc(p.Operations, func(operation Operation) bool { return !isIgnore(operation) })
	exact := len(p.Operations) > 0
	resource := l.catalog.ResourceOf(p.kind())
	_, badName := regexp.Compile(p.Name)
	field := func(name string) *source.Node { return cmp.Or(at(entry, name), entry) }
	switch {
	case p.Kind == "":
		l.warn(entry, "an entry with no kind matches no object")
	case exact && p.APIVersion == "":
		l.warn(field("operations"), "operations need the exact apiVersion, and this entry has none")
	case exact && strings.ContainsAny(p.APIVersion+p.Kind, "*?[{"):
		l.warn(field("operations"), "operations need the exact apiVersion and kind: patterns work only for jsonPointers")
	case p.kind().Group == "" && !strings.ContainsAny(p.Kind, "*?[{") &&
		l.catalog.ResourceOf(schema.GVK{Version: "v1", Kind: p.Kind}) == nil:
		l.warn(field("kind"), "the core group has no kind %s: give its group and version in apiVersion, as in apps/v1", p.Kind)
	case patches && p.Name == "":
		l.warn(field("operations"),
			"operations apply only to an object that is named: add its name, or use jsonPointers, for which no name means any")
	case (patches || len(p.JSONPointers) > 0) && strings.ContainsAny(p.Name, `*?^$[(|\`):
		l.warn(field("name"),
			"this name is compared exactly: only `op: ignore` takes a regular expression, and for jsonPointers no name means any")
	case exact && !patches && badName != nil:
		l.warn(field("name"), "Fleet drops this entry, since its name is not a regular expression (%v): leave the name out to match any",
			badName)
	case strings.ContainsAny(p.Namespace, "*?["):
		l.warn(field("namespace"), "a namespace is compared exactly, and no pattern matches")
	case resource != nil && !resource.Namespaced && p.Namespace != "":
		l.warn(field("namespace"), "%s has no namespace, so an entry with one matches none: remove it", diag.Indefinite(p.Kind))
	case resource != nil && resource.Namespaced && exact && p.Namespace == "":
		l.warn(field("operations"),
			"operations with no namespace match only cluster-scoped objects, and %s is namespaced: add its namespace",
			diag.Indefinite(p.Kind))
	}
}

func (l *linter) checkOperation(node *source.Node, operation Operation) {
	switch operation.Op {
	case ignoreOp:
		if operation.Path != "" {
			l.warn(at(node, "path"), "`op: ignore` hides a missing object and never a modified field: list the path under jsonPointers")
		}
	case "move", "copy":
		l.warn(at(node, "op"), "Fleet has no `from` field, so %s always fails%s", operation.Op, cancels)
	case "add", "remove", "replace", "test":
		if !l.checkKeys(node, "op", "path", "value") || operation.Op == "add" && operation.Path == "/status" {
			return
		}
		if problem := pointerProblem(operation.Path); problem != "" {
			l.warn(cmp.Or(at(node, "path"), node), "%s: this operation always fails%s", problem, cancels)
		}
	default:
		l.warn(cmp.Or(at(node, "op"), node), "%q is no operation, so it always fails%s%s", operation.Op, cancels,
			diag.DidYouMean(operation.Op, []string{"add", "remove", "replace", "test", ignoreOp}))
	}
}

// pointerProblem says why a path leads nowhere in any normalised object, or returns "".
func pointerProblem(text string) string {
	pointer, err := fieldpath.ParsePointer(text)
	switch {
	case err != nil:
		return err.Error()
	case len(pointer) == 0:
		return "the path is empty"
	case pointer[0] == "status":
		return "Fleet removes /status before it gets here"
	case text == "/metadata/creationTimestamp":
		return "Fleet removes /metadata/creationTimestamp before it gets here"
	case slices.ContainsFunc(pointer, func(step string) bool { return step == "*" || strings.HasSuffix(step, "]") }):
		return "a JSON pointer has no wildcards or brackets, only keys and indexes as in /spec/containers/0"
	}
	for i := 1; i+2 < len(pointer); i++ {
		if pointer[i-1] == "metadata" && (pointer[i] == "labels" || pointer[i] == "annotations") {
			return "a slash inside a key must be written ~1, as in " + append(pointer[:i+1:i+1], strings.Join(pointer[i+1:], "/")).String()
		}
	}
	return ""
}
