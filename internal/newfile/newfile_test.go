package newfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestWriteNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a.yaml")
	if err := Write(path, "first"); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, "second"); !errors.Is(err, fs.ErrExist) || testenv.Read(t, path) != "first" {
		t.Errorf("got %v, and the file holds %q", err, testenv.Read(t, path))
	}
}
