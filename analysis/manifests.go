package analysis

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// noPolicies is the note for a run in which nothing but a CRD could refuse or change an object.
const noPolicies = "the cluster has no policies: name them with -p"

// clusterAt returns a cluster of the objects at some paths, and the objects.
func (s *Snapshot) clusterAt(ctx context.Context, paths []string, namespace string) (*admission.Cluster, []admission.Object, error) {
	objects, err := s.objectsAt(paths...)
	if err != nil {
		return nil, nil, err
	}
	for i := range objects {
		objects[i].UnderTest = true
	}
	cluster, err := admission.NewCluster(objects, namespace)
	if err != nil {
		return nil, nil, eval.At(nil, err)
	}
	return cluster, objects, s.checkAccepted(ctx, objects)
}

// checkAccepted returns why a cluster of an older version would refuse one of the objects. The evaluator knows only the newest.
func (s *Snapshot) checkAccepted(ctx context.Context, objects []admission.Object) error {
	for _, object := range objects {
		doc := object.Origin.Doc
		if s.minorVersion(s.workspace.Config(doc.File.Path)) == workspace.NewestVersion {
			continue
		}
		found, err := s.Check(ctx, doc.File.Path)
		if err != nil {
			return err
		}
		for _, d := range found {
			if d.Code == diag.NeedsVersion && d.Severity == Error {
				return &source.Error{Location: d.Location, Message: d.Message}
			}
		}
	}
	return nil
}

// objectsAt reads files and folders. Each must have an object, since a path that finds nothing would let everything pass.
func (s *Snapshot) objectsAt(paths ...string) (all []admission.Object, err error) {
	for _, path := range paths {
		files, err := s.filesAt(path)
		if err != nil {
			return nil, err
		}
		objects, err := objectsIn(files)
		if err != nil {
			return nil, err
		}
		if len(objects) == 0 {
			return nil, noObjectAt(path)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func objectsIn(files []*File) ([]admission.Object, error) {
	objects, err := eval.Objects(files...)
	if err != nil {
		return nil, err
	}
	return objects, eval.CheckTyped(files)
}

func noObjectAt(path string) error { return fmt.Errorf("%s: no Kubernetes object is there", path) }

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
