package baseline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	version = 1
	heading = "# Findings that `preadmit lint` leaves out. `preadmit lint --write-baseline` writes this file.\n"
)

type format struct {
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`
}

var schema = sync.OnceValue(func() *shape.Schema { return shape.Of[format](nil) })

// Baseline is a list of recorded findings. It must not be changed.
type Baseline struct {
	// Dir is what the entries' paths are relative to.
	Dir     string
	Entries []Entry
	// Places has where each entry is written.
	Places []source.Location
	// Problems say why the file cannot be used. There are then no entries.
	Problems []diag.Diagnostic

	byEntry map[Entry][]int
	byKey   map[Key][]int
}

// The editor asks for the baseline with each file that it checks.
var parsed = cache.New[*source.File, *Baseline](8)

// Parse reads a baseline. An empty file has no entries.
func Parse(file *source.File) *Baseline {
	if known, ok := parsed.Get(file); ok {
		return known
	}
	b := &Baseline{Dir: filepath.Dir(file.Path), byEntry: map[Entry][]int{}, byKey: map[Key][]int{}}
	for _, doc := range file.Documents() {
		if problem := problemOf(doc); problem != nil {
			b = Broken(problem.Location, problem.Message)
			break
		}
		for _, item := range doc.Root.Get("findings").Items() {
			var entry Entry
			shape.Decode(item, &entry)
			b.byEntry[entry] = append(b.byEntry[entry], len(b.Entries))
			b.byKey[entry.Key] = append(b.byKey[entry.Key], len(b.Entries))
			b.Entries, b.Places = append(b.Entries, entry), append(b.Places, item.Head())
		}
	}
	parsed.Add(file, b)
	return b
}

func problemOf(doc *source.Document) *source.Error {
	if doc.Err != nil {
		return doc.Err
	}
	if len(doc.Duplicates) > 0 {
		key := doc.Duplicates[0].Second
		return &source.Error{Location: key.Location(), Message: fmt.Sprintf("the key `%s` is here twice", key.Text)}
	}
	if written := doc.Root.Get("version"); written != nil && written.Value() != int64(version) {
		message := fmt.Sprintf("this release of preadmit reads only version %d of the format", version)
		return &source.Error{Location: written.Head(), Message: message}
	}
	if mistakes := shape.Check(doc.Root, "the file", schema()); len(mistakes) > 0 {
		return &source.Error{Location: mistakes[0].Node.Head(), Message: mistakes[0].Message}
	}
	return nil
}

// Broken is a baseline that cannot be used.
func Broken(at source.Location, cause string) *Baseline {
	return &Baseline{Dir: filepath.Dir(at.File.Path), Problems: []diag.Diagnostic{diag.New(diag.InvalidSettings, at,
		"the baseline is not used: %s\nfix it, or write it again with `preadmit lint --write-baseline` in its folder", cause)}}
}

// Match gives, for each finding, the index of the entry that records it, or -1. An entry serves one finding.
func (b *Baseline) Match(found []Entry) []int {
	matches, taken := slices.Repeat([]int{-1}, len(found)), map[int]bool{}
	assign(matches, taken, b.byEntry, func(i int) Entry { return found[i] })
	assign(matches, taken, b.byKey, func(i int) Key { return found[i].Key })
	return matches
}

// assign gives each finding that has no match yet the first free entry with its key.
func assign[K comparable](matches []int, taken map[int]bool, entries map[K][]int, keyOf func(int) K) {
	next := map[K]int{}
	for i := range matches {
		for key := keyOf(i); matches[i] < 0 && next[key] < len(entries[key]); next[key]++ {
			if entry := entries[key][next[key]]; !taken[entry] {
				matches[i], taken[entry] = entry, true
			}
		}
	}
}

// Format gives the text of a baseline. The order of the entries makes no difference to it.
func Format(entries []Entry) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%sversion: %d\nfindings:", heading, version)
	if len(entries) == 0 {
		text.WriteString(" []")
	}
	for _, e := range slices.SortedFunc(slices.Values(entries), compare) {
		fmt.Fprintf(&text, "\n  - file: %q", e.File)
		for _, field := range [][2]string{
			{"document", e.Document}, {"field", e.Field}, {"code", e.Code}, {"text", e.Text}, {"context", e.Context},
		} {
			if field[1] != "" {
				fmt.Fprintf(&text, "\n    %s: %q", field[0], field[1])
			}
		}
	}
	return text.String() + "\n"
}
