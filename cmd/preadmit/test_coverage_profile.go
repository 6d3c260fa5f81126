package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/preadmit/preadmit/analysis"
)

// checkProfilePath refuses to put a profile in the place of an input, as when --coverprofile takes a PATH for its value.
func checkProfilePath(name string, runs []*analysis.TestRun) error {
	path, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // there is nothing to lose, or writing will say what is wrong
	}
	content, err := os.ReadFile(path)
	if err != nil || len(content) == 0 || bytes.HasPrefix(content, []byte("TN:")) {
		return err
	}
	// The content gives away an input that is reached through a link of another name.
	isManifest := regexp.MustCompile(`(?i)\.(ya?ml|json)$`).MatchString(path) ||
		regexp.MustCompile(`(?m)^[\s{-]*"?[a-z]\w*"?:(\s|$)`).Match(content)
	if isManifest || slices.ContainsFunc(runs, func(run *analysis.TestRun) bool { return run.Uses(path) }) {
		return fmt.Errorf("%s is an input and no coverage profile, so it is left as it is: name another file, such as lcov.info", name)
	}
	return nil
}
