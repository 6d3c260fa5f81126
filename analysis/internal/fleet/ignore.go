package fleet

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ignoreFile lists what is no part of a bundle, from its own folder down. It is not gitignore: a line matches a base name alone.
const ignoreFile = ".fleetignore"

type ignoreLine struct {
	pattern string
	at      source.Location
}

var trailingSpace = pattern.Lazy(`([^\\])\s+$`)

func readIgnoreFile(file *source.File) (lines []ignoreLine, err error) {
	start := 0
	for line := range strings.Lines(file.Text) {
		pattern := trailingSpace().ReplaceAllString(strings.TrimRight(line, "\r\n"), "$1")
		at := source.Location{File: file, Span: source.Span{Start: start, End: start + len(pattern)}}
		if start += len(line); pattern == "" || pattern[0] == '#' {
			continue
		}
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, &source.Error{Location: at,
				Message: fmt.Sprintf("Fleet cannot read the bundle, since `%s` is no pattern: close its bracket, or escape it", pattern)}
		}
		lines = append(lines, ignoreLine{pattern, at})
	}
	return lines, nil
}

func (l ignoreLine) hides(name string, isFolder bool) bool {
	if folder, found := strings.CutSuffix(l.pattern, "/*"); found {
		return isFolder && folder == name
	}
	matched, _ := path.Match(l.pattern, name) // it was checked when it was read
	return matched
}

// misreading says how Fleet takes a line that is written as for git, or returns "".
func (l ignoreLine) misreading() string {
	switch {
	case strings.HasPrefix(l.pattern, "!"):
		return "brings nothing back, since Fleet has no negation"
	case strings.Contains(strings.TrimSuffix(l.pattern, "/*"), "/"):
		return "hides nothing: Fleet matches base names, so write NAME or FOLDER/*"
	}
	return ""
}

// withoutIgnored returns the files that Fleet loads, of those under a folder.
func (b *Bundle) withoutIgnored(all folder, unreadable map[string]error) (folder, error) {
	loaded, lines := folder{}, map[string][]ignoreLine{}
	for _, name := range all.names() {
		if path.Base(name) != ignoreFile {
			continue
		}
		dir, _ := path.Split(name)
		err := unreadable[all[name].Path]
		if err != nil {
			return nil, err
		}
		if lines[dir], err = readIgnoreFile(all[name]); err != nil {
			return nil, err
		}
		for _, line := range lines[dir] {
			if how := line.misreading(); how != "" {
				b.note("`%s` at %s:%d %s", line.pattern, name, line.at.File.Position(line.at.Span.Start).Line, how)
			}
		}
	}
	for name, file := range all {
		if !isIgnored(name, lines) {
			loaded[name] = file
		}
	}
	return loaded, nil
}

// isIgnored is given the lines of each folder, under its path with a closing slash.
func isIgnored(name string, lines map[string][]ignoreLine) bool {
	var inForce []ignoreLine
	dir, steps := "", strings.Split(name, "/")
	for i, step := range steps {
		inForce = append(inForce, lines[dir]...)
		if step[0] == '.' || slices.ContainsFunc(inForce, func(line ignoreLine) bool { return line.hides(step, i+1 < len(steps)) }) {
			return true
		}
		dir += step + "/"
	}
	return false
}
