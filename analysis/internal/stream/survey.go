// Package stream reads the objects of files that are too large, or too many, to hold.
//
// It reads them twice. Survey finds every fault, and what all objects depend on, before the first is used. Map then
// works through them.
package stream

import (
	"context"
	"hash/maphash"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Surveyor makes the first pass.
type Surveyor struct {
	Workspace *workspace.Workspace
	Reader    objectfile.Reader
	// Server decides which kinds are settings. It may be empty.
	Server admission.Server
	// Keep is how many bytes of files are read whole and kept, so that a small run parses nothing twice.
	Keep int64
	// Visit is shown each object's document, in order, and may be shown one again.
	Visit func(*source.Document) error
	// Progress is told how many of the pieces of the files have been read.
	Progress func(done, total int)
}

// Findings are what a survey finds in a file.
type Findings struct {
	Count int
	// Groundwork has the Namespaces and the CRDs.
	Groundwork []admission.Object
	// Settings has the other objects that the server's plugins read.
	Settings []admission.Object
	Notes    []string

	fingerprints []fingerprint      // of a file that is not kept
	objects      []admission.Object // of one that is
}

// A fingerprint is what the second pass must know of a piece before it is parsed.
type fingerprint struct {
	hash uint64
	// groundwork has the piece's Namespaces and CRDs, which are kept anyway, and others is set if it has any other object.
	groundwork []admission.Object
	others     bool
}

var hashSeed = maphash.MakeSeed()

func hashOf(piece *source.File) uint64 { return maphash.String(hashSeed, piece.Text) }

// surveyed is one piece of a file, parsed.
type surveyed struct {
	objectfile.Contents
	file  *File
	hash  uint64
	whole bool // the piece is a file that is kept
}

// Survey fills in the findings of each file, or gives the first fault.
func (s *Surveyor) Survey(ctx context.Context, files []*File) error {
	done, total := 0, 0
	for _, file := range files {
		if err := s.plan(ctx, file); err != nil {
			return err
		}
		total += max(len(file.parts), 1)
	}
	jobs := func(yield func(parallel.Job[surveyed]) bool) {
		for _, file := range files {
			for read := range file.pieces() {
				if !yield(parallel.Job[surveyed]{Do: func(context.Context) (surveyed, error) { return file.survey(read) }}) {
					return
				}
			}
		}
	}
	var reread *File
	return parallel.Ordered(ctx, jobs, func(piece surveyed) (err error) {
		done++
		s.Progress(done, total)
		file := piece.file
		if file == reread {
			return nil
		}
		if len(piece.Faults) > 0 && file.parts != nil && file.size <= source.MaxFileSize {
			// The fault may come of reading a part alone, as when its alias names an anchor in another.
			if piece, err = file.survey(file.readWhole); err != nil {
				return err
			}
			reread, file.Findings, piece.whole = file, Findings{}, true
		}
		return s.record(piece)
	})
}

func (f *File) survey(read func() (*source.File, error)) (surveyed, error) {
	piece, err := read()
	if err != nil {
		return surveyed{}, err
	}
	return surveyed{f.contents(piece), f, hashOf(piece), f.kept}, nil
}

func (s *Surveyor) record(piece surveyed) error {
	if len(piece.Faults) > 0 {
		return piece.Faults[0]
	}
	found := &piece.file.Findings
	found.Count, found.Notes = found.Count+len(piece.Documents), append(found.Notes, piece.Notes...)
	earlier := len(found.Groundwork)
	for _, doc := range piece.Documents {
		if err := s.Visit(doc); err != nil {
			return err
		}
		if eval.IsPrerequisiteKind(doc.GroupKind()) {
			found.Groundwork = append(found.Groundwork, objectfile.ObjectOf(doc))
		} else if s.Server.IsSetting(doc.GroupKind()) {
			found.Settings = append(found.Settings, objectfile.ObjectOf(doc))
		}
		if piece.whole {
			found.objects = append(found.objects, objectfile.ObjectOf(doc))
		}
	}
	if !piece.whole {
		groundwork := found.Groundwork[earlier:]
		found.fingerprints = append(found.fingerprints, fingerprint{piece.hash, groundwork, len(groundwork) < len(piece.Documents)})
	}
	return nil
}
