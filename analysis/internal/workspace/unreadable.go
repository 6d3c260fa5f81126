package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ReadError is a file that is there and cannot be taken as text, or a folder that cannot be listed.
type ReadError struct {
	Code diag.Code
	// Location is where the trouble starts, in as much of the text as could be read.
	Location source.Location
	Message  string
	// severity is set for a file that is unreadable on purpose, and isOutside for one that must not even be opened.
	severity  diag.Severity
	isOutside bool
}

func (e *ReadError) Error() string { return e.Location.String() + ": " + e.Message }

// Diagnostic is the error as a finding.
func (e *ReadError) Diagnostic() diag.Diagnostic {
	return diag.New(e.Code, e.Location, "%s", e.Message).As(cmp.Or(e.severity, diag.Error))
}

func unreadable(code diag.Code, path, format string, args ...any) *ReadError {
	return &ReadError{Code: code, Location: source.Location{File: source.NewFile(path, "")}, Message: fmt.Sprintf(format, args...)}
}

const gitCryptHeader = "\x00GITCRYPT\x00"

func encrypted(path string) error {
	err := unreadable(diag.NotChecked, path, "this is not checked, since git-crypt has encrypted it; unlock it, or exclude it")
	err.severity = diag.Info
	return err
}

func tooLarge(path string) error {
	return unreadable(diag.OverLimit, path,
		"the file is larger than %d MiB, which is the limit: split it, or exclude it", source.MaxFileSize>>20)
}

// refusedBySystem words the file system's error. That for a path where nothing is stays as it is.
func refusedBySystem(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return unreadable(diag.NotChecked, path, "this cannot be read: %v; make it readable, or exclude it", err)
	}
	if target, linkErr := os.Readlink(path); linkErr == nil {
		return unreadable(diag.NotChecked, path, "this is a link to `%s`, which is not there: fix the link, or remove it", target)
	}
	return err
}

// kinds tells what the file may hold. YAML that is not text is reported whatever it holds. A large file, and JSON,
// are often plain data, and are reported only if they may be ours.
func (e *ReadError) kinds(ourGroups []string) []string {
	path := e.Location.File.Path
	switch {
	case e.isOutside && isGoCode(path):
		return []string{Markers}
	case marker.IsGo(path) && !e.isOutside:
		return sniffUnreadableGo(path)
	case e.severity != "" && !strings.Contains(filepath.Base(path), "test"): // Few are tests, but none may go unrun in silence.
		return []string{Unreadable}
	case e.Code == diag.NotChecked:
		return []string{Unreadable, Opaque}
	}
	file, err := os.Open(path)
	if err != nil {
		return []string{Unreadable, Opaque}
	}
	defer file.Close()
	var kinds []string
	isYAML := !strings.EqualFold(filepath.Ext(path), ".json")
	if isYAML && e.Code == diag.YAMLSyntax {
		kinds = append(kinds, Unreadable)
	}
	const pieceSize, overlap = 1 << 20, 1 << 10
	for piece, offset := make([]byte, pieceSize+overlap), int64(0); err == nil; offset += pieceSize {
		var length int
		length, err = file.ReadAt(piece, offset)
		text := string(piece[:length])
		if isYAML && strings.Contains(text, "\x00") || err != nil && !errors.Is(err, io.EOF) {
			return []string{Unreadable, Opaque}
		}
		kinds = append(kinds, sniffKinds(path, text, ourGroups)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}
