// Package newfile is the one place that writes into a user's folders: a new file, or the new text of an old one.
package newfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write makes a file and its folders, or fails with fs.ErrExist. The umask chooses the mode.
func Write(path, text string) error {
	if err := checkLinks(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(overwrite(claim, []byte(text)), claim.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Put makes a file, or replaces the content of one and keeps its owner, its mode and every link to it.
// It refuses a file that is read-only or not a regular one, and a link that leaves the workspace.
func Put(path string, data []byte) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return Write(path, string(data))
	}
	if err := checkLinks(path); err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file, and is left as it is: name another path", path)
	case info.Mode().Perm()&0o200 == 0: // root could write it all the same
		return fmt.Errorf("%s is read-only, and is left as it is: make it writable first", path)
	}
	// Replacing a file needs no right to write to it, so ask for that right.
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	standIn := createLike(target, info)
	if standIn == nil {
		return errors.Join(overwrite(file, data), file.Close())
	}
	if err = errors.Join(overwrite(standIn, data), standIn.Close(), file.Close()); err == nil {
		err = atomic.ReplaceFile(standIn.Name(), target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(standIn.Name()))
	}
	return nil
}

// createLike makes an empty file that can take the place of another, so that no reader meets half a text. It gives nil
// if none can: the other has hard links, an owner that is not ours to give, or a folder that takes no new files.
func createLike(path string, info fs.FileInfo) *os.File {
	if hasHardLinks(info) {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".preadmit-*")
	if err != nil {
		return nil
	}
	if copyOwner(file, info) != nil || file.Chmod(info.Mode()) != nil {
		_, _ = file.Close(), os.Remove(file.Name()) // the caller has another way to write
		return nil
	}
	return file
}

func overwrite(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}
