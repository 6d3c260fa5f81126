package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// rewrite replaces a file's text in one step, and keeps its encoding, its mode
// and any link to it. It refuses if the file is no longer what was read.
func rewrite(old *analysis.File, text string) error {
	path, err := filepath.EvalSymlinks(old.Path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if was, err := analysis.Encode(old.Text, data); err != nil || !bytes.Equal(was, data) {
		return fmt.Errorf("%s changed while it was being read, and is left as it is", report.Path(old.Path))
	}
	if data, err = analysis.Encode(text, data); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}
