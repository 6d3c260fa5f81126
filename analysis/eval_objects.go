package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/stream"
)

// ObjectProgress is how far a run over many objects has come. The files are read once before any object is admitted.
type ObjectProgress struct {
	// Reading is set during that first pass, which counts documents, items and small files.
	Reading     bool
	Done, Total int
}

// keptBytes is how much of the files stays parsed between the passes. That takes some 40 times their size.
const keptBytes = 1 << 20

// An export is the objects in some files, of which there may be more than memory holds. All have been read once, without fault.
type export struct {
	files []*stream.File
	// groundwork has the Namespaces, the CRDs and the settings of the server's plugins among them.
	groundwork []admission.Object
	owners     eval.Owners

	progress    func(ObjectProgress)
	done, total int
}

// exportOptions may all be left out.
type exportOptions struct {
	// namespace replaces "default".
	namespace string
	progress  func(ObjectProgress)
	// visit is shown each document in the first pass.
	visit func(*source.Document) error
	// keep replaces keptBytes.
	keep int64
}

// exportAt reads files and folders for the first time. Each must have an object.
func (l *loader) exportAt(ctx context.Context, paths []string, options exportOptions) (*export, error) {
	inputs := make([]evalInput, len(paths))
	for i, path := range paths {
		found, err := l.workspace.Locate(path)
		if err != nil {
			return nil, err
		}
		inputs[i] = evalInput{files: streamFiles(found, path), required: path}
	}
	return l.survey(ctx, inputs, options)
}

// streamFiles wraps the files that were found at a path.
func streamFiles(found []string, path string) []*stream.File {
	files := make([]*stream.File, len(found))
	for i, file := range found {
		files[i] = &stream.File{Path: file, Named: file == path}
	}
	return files
}

func (l *loader) survey(ctx context.Context, inputs []evalInput, options exportOptions) (*export, error) {
	e := &export{owners: eval.Owners{Namespace: cmp.Or(options.namespace, "default")}, progress: options.progress}
	for _, input := range inputs {
		e.files = append(e.files, input.files...)
	}
	surveyor := &stream.Surveyor{
		Workspace: l.workspace, Reader: l.reader(), Server: l.server, Keep: cmp.Or(options.keep, keptBytes),
		Progress: func(done, total int) { e.report(ObjectProgress{Reading: true, Done: done, Total: total}) },
		Visit: func(doc *source.Document) error {
			if e.owners.Learn(doc); options.visit != nil {
				return options.visit(doc)
			}
			return nil
		},
	}
	if err := surveyor.Survey(ctx, e.files); err != nil {
		return nil, err
	}
	for _, input := range inputs {
		for _, file := range input.files {
			e.total, l.notes = e.total+file.Count, append(l.notes, file.Notes...)
			e.groundwork = append(append(e.groundwork, file.Groundwork...), file.Settings...)
		}
		if input.required != "" && !slices.ContainsFunc(input.files, func(file *stream.File) bool { return file.Count > 0 }) {
			return nil, l.noObjectAt(input.required)
		}
	}
	return e, nil
}

func (e *export) report(now ObjectProgress) {
	if e.progress != nil {
		e.progress(now)
	}
}

// mapObjects does some work for each object in some of an export's files, on every core, and hands the results to emit
// in the objects' order, on the caller's goroutine. An object's Origin has its file and line, and keeps its whole parse
// alive, so emit should keep neither it nor a Location in it.
func mapObjects[T any](ctx context.Context, e *export, files []*stream.File,
	work func(context.Context, admission.Object) (T, error), emit func(T) error) error {
	return stream.Map(ctx, files, work, func(result T) error {
		e.done++
		e.report(ObjectProgress{Done: e.done, Total: e.total})
		return emit(result)
	})
}
