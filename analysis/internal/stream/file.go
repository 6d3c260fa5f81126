package stream

import (
	"context"
	"io"
	"iter"

	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// smallSize is the size up to which a file or a List is one piece.
const smallSize = 64 << 10

// File is a file of objects. It is read in pieces: its parts, or the whole of it.
type File struct {
	Path string
	// Named is set for a file that the user named, and not for one that was found in a folder.
	Named bool
	Findings

	from  *Surveyor
	size  int64
	kept  bool
	parts []source.Part // nil if it is one piece
}

// plan decides how a file is read.
func (s *Surveyor) plan(ctx context.Context, f *File) error {
	f.from, f.size = s, s.Workspace.Size(f.Path)
	if f.kept = f.size <= min(s.Keep, source.MaxFileSize); f.kept {
		s.Keep -= f.size
	}
	if f.kept || f.size <= smallSize {
		return nil
	}
	data, err := s.Workspace.Open(f.Path)
	if err != nil {
		return err
	}
	defer data.Close()
	watched := watchedReader{data, func() error {
		s.Progress(0, 1) // how many pieces there are is not yet known
		return ctx.Err()
	}}
	if f.parts, err = source.Outline(f.Path, watched, smallSize); ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// A watchedReader asks before each read whether to go on.
type watchedReader struct {
	io.Reader
	check func() error
}

func (r watchedReader) Read(p []byte) (int, error) {
	if err := r.check(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (f *File) readWhole() (*source.File, error) { return f.from.Workspace.Read(f.Path) }

// pieces gives a function for each piece, so that a whole file is read by whoever parses it.
func (f *File) pieces() iter.Seq[func() (*source.File, error)] {
	return func(yield func(func() (*source.File, error)) bool) {
		if f.kept {
			yield(f.readWhole)
			return
		}
		if f.parts == nil {
			yield(func() (*source.File, error) { return f.from.Workspace.ReadOnce(f.Path) })
			return
		}
		data, err := f.from.Workspace.Open(f.Path)
		if err != nil {
			yield(func() (*source.File, error) { return nil, err })
			return
		}
		defer data.Close()
		for piece, err := range source.ReadParts(f.Path, data, f.parts) {
			if !yield(func() (*source.File, error) { return piece, err }) {
				return
			}
		}
	}
}

func (f *File) contents(piece *source.File) objectfile.Contents {
	if f.Named {
		return f.from.Reader.Named(piece)
	}
	return f.from.Reader.Found(piece)
}
