package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/report"
)

// rewrite replaces a file's text, and keeps its encoding. It refuses if the file is no longer what was read.
func rewrite(old *analysis.File, text string) error {
	current, err := os.ReadFile(old.Path)
	if err != nil {
		return err
	}
	data, err := analysis.Encode(text, current)
	if err != nil || bytes.Equal(data, current) { // as when it was written under another of its hard links
		return err
	}
	if was, err := analysis.Encode(old.Text, current); err != nil || !bytes.Equal(was, current) {
		return fmt.Errorf("%s changed while it was being read, and is left as it is", report.Path(old.Path))
	}
	return newfile.Put(old.Path, data)
}
