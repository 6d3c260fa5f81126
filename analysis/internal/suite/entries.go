package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// contents is what a list of entries gives. Programs are started only once a case runs.
type contents []content

// content is one object or one entry to render. Its note tells how a CRD differs from its markers, or what a folder had besides.
type content struct {
	admission.Object
	render func(context.Context) (*source.File, error)
	note   string
	// lateNotes are those of what render gives, once it has run.
	lateNotes *atomic.Pointer[[]string]
}

// underTest reads `policies`, or else the adjacent file.
func (l *Loader) underTest() contents {
	if list := l.Doc.Root.Get("policies"); !list.IsNull() {
		return l.entries(list, true)
	}
	return l.contentsOf(l.Adjacent("policies"), true, false)
}

// entries reads a list that has been checked against its schema.
func (l *Loader) entries(list *source.Node, underTest bool) contents {
	var all contents
	for _, node := range list.Items() {
		entry := content{Object: admission.Object{Origin: node, UnderTest: underTest}, lateNotes: &atomic.Pointer[[]string]{}}
		switch {
		case node.Kind == source.Scalar:
			found := l.files(node)
			all = append(all, l.contentsOf(found.Documents, underTest, false)...)
			for _, note := range found.Notes {
				all = append(all, content{note: note})
			}
			continue
		case node.Get("apiVersion") != nil:
			entry.Value, _ = node.Value().(map[string]any)
			if fault := l.Reader(nil).HeaderFault(objectfile.DocumentOf(node)); fault != nil {
				l.problems = append(l.problems, Failure{Location: fault.Location, Message: fault.Message})
			}
		case node.Get("chart") != nil:
			entry.render = l.chart(node)
		default:
			dir := l.path(node.Get("kustomize").Text)
			l.toRender = append(l.toRender, dir)
			entry.render = func(ctx context.Context) (*source.File, error) { return l.World.Kustomize(ctx, dir) }
		}
		all = append(all, entry)
	}
	return all
}

func (l *Loader) contentsOf(docs []*source.Document, underTest, isRendered bool) contents {
	all := make(contents, len(docs))
	for i, doc := range docs {
		if l.Current != nil {
			doc, all[i].note = l.Current(doc, isRendered)
		}
		all[i].Object = admission.Object{Value: doc.Value(), Origin: doc.Root, UnderTest: underTest}
	}
	return all
}

func (l *Loader) chart(node *source.Node) func(context.Context) (*source.File, error) {
	var entry chartEntry
	shape.Decode(node, &entry)
	l.toRender = append(l.toRender, l.path(entry.Chart))
	var values string
	switch given := entry.Values.Node; {
	case given == nil:
	case given.Kind == source.Mapping:
		values = source.Format(given.Value())
	default:
		if file, err := l.World.Read(l.path(given.Text)); err != nil {
			l.unreadable(given, err)
		} else {
			values = file.Text
		}
	}
	return func(ctx context.Context) (*source.File, error) {
		return l.World.Helm(ctx, l.path(entry.Chart), values, l.Namespace)
	}
}

// objects renders what needs it, and checks what the target cluster would refuse. An error is an *admission.InvalidError,
// or why the context ended.
func (l *Loader) objects(ctx context.Context, all contents) ([]admission.Object, error) {
	var objects []admission.Object
	for _, entry := range all {
		if entry.Value != nil {
			objects = append(objects, entry.Object)
		}
		if entry.render == nil {
			continue
		}
		docs, err := l.rendered(ctx, entry)
		if err != nil {
			return nil, &admission.InvalidError{Node: entry.Origin, Message: err.Error()}
		}
		rendered := l.contentsOf(docs, entry.UnderTest, true)
		entry.lateNotes.Store(new(rendered.notes()))
		objects = append(objects, rendered.written()...)
	}
	for _, object := range objects {
		if l.Refusal == nil {
			continue
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if refusal := l.Refusal(ctx, object.Origin); refusal != nil {
			_, fault := source.Enclosing(refusal.Location)
			return nil, &admission.InvalidError{Node: cmp.Or(fault, object.Origin), Message: refusal.Message}
		}
	}
	return objects, nil
}

func (l *Loader) rendered(ctx context.Context, entry content) ([]*source.Document, error) {
	file, err := entry.render(ctx)
	if err != nil {
		return nil, err
	}
	l.namedBy.LoadOrStore(file, entry.Origin)
	found := l.reader().Rendered(file)
	if len(found.Faults) > 0 {
		return nil, fmt.Errorf("what this renders cannot be used: %w", found.Faults[0])
	}
	if len(found.Documents) == 0 {
		return nil, errors.New("this renders no object: is a value that enables them missing?")
	}
	return found.Documents, nil
}

// written lists the objects that need no program.
func (all contents) written() (objects []admission.Object) {
	for _, entry := range all {
		if entry.Value != nil {
			objects = append(objects, entry.Object)
		}
	}
	return objects
}

func (all contents) notes() (notes []string) {
	for _, entry := range all {
		if entry.note != "" {
			notes = append(notes, entry.note)
		} else if entry.render != nil && entry.lateNotes.Load() != nil {
			notes = append(notes, *entry.lateNotes.Load()...)
		}
	}
	return notes
}

// CheckRunnable fails if some documents have policies, and nothing but policies that the evaluator cannot run.
func CheckRunnable(docs []*source.Document) error {
	var causes []string
	for _, doc := range docs {
		if cause := admission.NotRun(doc); cause != "" {
			causes = append(causes, cause)
		} else if kind := doc.GroupKind(); kind.IsTestable() || kind.IsBinding() {
			return nil
		}
	}
	if causes == nil {
		return nil
	}
	return errors.New(causes[0])
}

// documents gives nil if a program has yet to render some.
func (all contents) documents() (docs []*source.Document) {
	if slices.ContainsFunc(all, func(entry content) bool { return entry.render != nil }) {
		return nil
	}
	for _, object := range all.written() {
		docs = append(docs, objectfile.DocumentOf(object.Origin))
	}
	return docs
}

// haveRules reports whether there may be something to test.
func (all contents) haveRules() bool {
	return slices.ContainsFunc(all, func(entry content) bool {
		kind := kinds.OfObject(entry.Value)
		return entry.render != nil || kind.IsTestable() || kind.IsBinding()
	})
}
