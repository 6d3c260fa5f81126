package workspace

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// What is here reads files without keeping them, for inputs that are too large to hold. Two calls may see different versions.

// Locate is View.Expand without the reading. Unlike ManifestsAt, it takes a glob, and keeps to what may be read.
func (w *Workspace) Locate(path string) ([]string, error) {
	paths, err := w.View(path).locate(filepath.Dir(path), path)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = w.confined(path, paths[i])
	}
	return paths, err
}

// Size is a file's length in bytes. It is 0 for what is no ordinary file, of which Read tells more.
func (w *Workspace) Size(path string) int64 {
	if unsaved := w.overlays[path]; unsaved != nil {
		return int64(len(unsaved.file.Text))
	}
	if piped := w.options.Piped[path]; piped != nil {
		return piped.Size()
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// Open gives a file's bytes, however many they are.
func (w *Workspace) Open(path string) (io.ReadCloser, error) {
	if unsaved := w.overlays[path]; unsaved != nil {
		return io.NopCloser(strings.NewReader(unsaved.file.Text)), nil
	}
	if piped := w.options.Piped[path]; piped != nil {
		return io.NopCloser(io.NewSectionReader(piped, 0, piped.Size())), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, refusedBySystem(path, err)
	}
	return file, nil
}

// ReadOnce is Read for a file that the workspace need not remember.
func (w *Workspace) ReadOnce(path string) (*source.File, error) {
	if !w.isOnDisk(path) {
		return w.Read(path)
	}
	found := w.disk.load(path)
	return found.file, found.err
}

func loadPiped(path string, piped *io.SectionReader) (found loaded) {
	if piped.Size() > source.MaxFileSize {
		return loaded{err: tooLarge(path)}
	}
	data, err := io.ReadAll(io.NewSectionReader(piped, 0, piped.Size()))
	if err != nil {
		return loaded{err: refusedBySystem(path, err)}
	}
	found.file, found.err = decode(path, data)
	return found
}
