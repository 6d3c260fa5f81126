package newfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/analysis"
)

// checkLinks refuses a path if it, or a folder on the way to it, is a link out of the workspace that the link stands in.
// The links that lead to the working directory are the user's own choice.
func checkLinks(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	for link := path; filepath.Dir(link) != link && !Within(link, here); link = filepath.Dir(link) {
		// A junction on Windows is irregular.
		if info, err := os.Lstat(link); err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			continue
		}
		target, err := filepath.EvalSymlinks(link)
		if err != nil {
			return fmt.Errorf("%s is a link that leads to no file: remove it, or name another path", link)
		}
		root, err := filepath.EvalSymlinks(analysis.RootOf(filepath.Dir(link)))
		if err != nil {
			return err
		}
		if !Within(root, target) {
			return fmt.Errorf("%s is a link out of the workspace, and nothing is written through it: name its target instead", link)
		}
	}
	return nil
}

// Within reports whether a path is a folder, or below it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
