package analysis

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// noPolicies is the note for a run in which nothing but a CRD could refuse or change an object.
const noPolicies = "the cluster has no policies: name them with -p"

// A loader reads the paths of one run of eval or drift, as a test reads its entries.
type loader struct {
	*Snapshot
	// server may be empty for the default.
	server admission.Server
	notes  []string
	// view, if it is set, records what is read.
	view *workspace.View
}

func (s *Snapshot) loaderFor(serverName string) (*loader, error) {
	server, err := admission.ParseServer(serverName)
	return &loader{Snapshot: s, server: server}, err
}

// clusterAt returns a cluster of the objects at some paths, and the objects.
func (l *loader) clusterAt(ctx context.Context, paths []string, namespace string) (*admission.Cluster, []admission.Object, error) {
	objects, err := l.objectsAt(paths...)
	if err != nil {
		return nil, nil, err
	}
	for i := range objects {
		objects[i].UnderTest = true
		if err := l.checkAccepted(ctx, objects[i].Origin); err != nil {
			return nil, nil, err
		}
	}
	cluster, err := admission.Await(ctx, func() (*admission.Cluster, error) { return admission.NewCluster(objects, namespace) })
	if err == nil {
		cluster, err = cluster.On(l.server)
	}
	if err != nil {
		return nil, nil, eval.At(nil, err)
	}
	return cluster, objects, nil
}

// checkAccepted returns why the targeted version would refuse an object.
func (l *loader) checkAccepted(ctx context.Context, object *source.Node) error {
	targets := l.targets(l.viewOf(object.Doc.File.Path).ConfigOf(object.Doc.File.Path))
	if err := checkAcceptedBy(ctx, object, targets); err != nil {
		return err
	}
	return ctx.Err()
}

func checkAcceptedBy(ctx context.Context, object *source.Node, targets release.Set) error {
	if refusal := check.TooNew(ctx, object, targets); refusal != nil {
		return &source.Error{Location: refusal.Location, Message: refusal.Message}
	}
	return nil
}

// checkHasRules keeps a wrong path from passing for a cluster that admits everything. A run that has something else
// to check, or that names no cluster, gets only a note.
func (l *loader) checkHasRules(cluster *admission.Cluster, paths []string, checksMore bool) error {
	l.notes = append(l.notes, cluster.NotRun()...)
	switch {
	case cluster.HasRules(), l.server == admission.Full:
	case len(paths) == 0 || checksMore:
		l.notes = append(l.notes, noPolicies)
	default:
		complaint := fmt.Sprintf("-p finds no admission policy and no CRD in %s, so nothing would be checked: "+
			"name their files, or leave -p out", strings.Join(paths, ", "))
		return errors.New(strings.Join(append([]string{complaint}, l.notes...), "; "))
	}
	return nil
}

// objectsAt reads files and folders. Each must have an object, since a path that finds nothing would let everything pass.
func (l *loader) objectsAt(paths ...string) (all []admission.Object, err error) {
	for _, path := range paths {
		objects, err := l.anyObjectsAt(path)
		if err != nil {
			return nil, err
		}
		if len(objects) == 0 {
			return nil, l.noObjectAt(path)
		}
		all = append(all, objects...)
	}
	return all, nil
}

// anyObjectsAt reads a file or a folder, which may have none.
func (l *loader) anyObjectsAt(path string) ([]admission.Object, error) {
	files, err := l.viewOf(path).Expand(filepath.Dir(path), path)
	if err != nil {
		return nil, err
	}
	if len(files) == 1 && files[0].Path == path {
		return l.reader().Named(files[0]).Objects()
	}
	found := l.reader().Found(files...)
	l.notes = append(l.notes, found.Notes...)
	return found.Objects()
}

func (l *loader) viewOf(path string) *workspace.View {
	if l.view != nil {
		return l.view
	}
	return l.workspace.View(path)
}

func (l *loader) reader() objectfile.Reader {
	isPatch := func(path string) bool { return l.viewOf(path).IsPatch(path) }
	return suite.Environment{Hosts: hosts.All, Formats: hosts.TestFormats()}.Reader(isPatch)
}

func (l *loader) noObjectAt(path string) error {
	return errors.New(strings.Join(append([]string{path + ": no Kubernetes object is there"}, l.notes...), "; "))
}

// filesAt reads the YAML and JSON files at or under some paths.
func (s *Snapshot) filesAt(paths ...string) (all []*File, err error) {
	for _, path := range paths {
		files, err := s.workspace.View(path).Expand(filepath.Dir(path), path)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// optionalFile returns nil for a file that does not exist.
func (s *Snapshot) optionalFile(path string) (*File, error) {
	if !s.workspace.Exists(path) {
		return nil, nil
	}
	return s.workspace.Read(path)
}
