package query

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Symbols gives the file's outline: its documents, with their expressions or cases.
func (q *Query) Symbols() []Symbol {
	d := q.draft()
	var symbols []Symbol
	for _, doc := range d.file.Documents() {
		format := d.formatOf(doc)
		if doc.Root == nil || doc.Kind == "" && format == nil {
			continue
		}
		symbol := d.symbol(Document, doc.Name, headOf(doc).Span, doc.Root.Span)
		symbol.Detail = doc.Kind
		if format != nil {
			symbol.Detail, symbol.Children = format.Name, d.cases(doc)
			symbol.Name = cmp.Or(symbol.Name, filepath.Base(d.File.Path))
		} else {
			symbol.Children = d.rules(doc)
		}
		symbol.Name = cmp.Or(symbol.Name, symbol.Detail)
		for i := range symbol.Children {
			symbol.Children[i].Container = symbol.Name
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}

// symbol takes spans of the draft. A name that a template decides is shown as it is written.
func (d *draft) symbol(kind Kind, name string, head, whole source.Span) Symbol {
	if !whole.Covers(head) {
		head = whole // The name is an alias, or is merged in.
	}
	at := source.Location{File: d.File, Span: d.back(head)}
	if source.IsPlaceholder(name) {
		name = at.Text()
	}
	return Symbol{Name: shorten(oneLine(name), 80), Kind: kind, Location: at, Span: d.back(whole)}
}

func (d *draft) cases(doc *source.Document) []Symbol {
	var symbols []Symbol
	for _, c := range d.suiteOf(doc).Cases {
		symbol := d.symbol(Case, c.Name, c.Label.Head().Span, c.Node.Extent())
		symbol.Name = cmp.Or(symbol.Name, "case")
		symbols = append(symbols, symbol)
	}
	return symbols
}

// rules has a symbol for each item of a list that holds expressions. One with no name goes by its message, or by its text.
func (d *draft) rules(doc *source.Document) []Symbol {
	var symbols []Symbol
	var last *source.Node
	for _, site := range d.sites(doc) {
		item := itemOf(site.Node)
		if item == site.Owner { // The expression is in no list of its own.
			item = site.Node.Parent
		}
		if item == last {
			continue
		}
		last = item
		name, head := site.Text, site.Node.Head()
		if message := item.Get("message"); site.Name == "" && message.Str() != "" {
			name, head = message.Str(), message.Head()
		}
		if i := slices.IndexFunc(item.Fields(),
			func(field *source.Node) bool { return site.Name != "" && field.Str() == site.Name }); i >= 0 {
			name, head = site.Name, item.Fields()[i].Head()
		}
		symbol := d.symbol(Rule, name, head.Span, item.Span)
		symbol.Name, symbol.Detail = cmp.Or(symbol.Name, site.Role.Name), site.Role.Name
		if site.Is(policy.Variable) {
			symbol.Kind = Variable
		} else if site.OnSchema() {
			symbol.Detail = oneLine(site.Version.Get("name").Str() + " " + schema.PathTo(site.Owner))
		}
		symbols = append(symbols, symbol)
	}
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return a.Span.Start - b.Span.Start })
	return symbols
}

// maxFound bounds the answer to a search. Editors ask again as the user types.
const maxFound = 200

// Search picks from outlines the symbols whose names have the letters of a search in order, best first.
func Search(outlines []Symbol, search string) []Symbol {
	search = strings.ToLower(search)
	var ranks [scattered + 1][]Symbol
	for _, document := range outlines {
		for _, symbol := range append([]Symbol{document}, document.Children...) {
			symbol.Children = nil
			// A rule's name is often a sentence, in which scattered letters mean nothing.
			if rank := rankOf(strings.ToLower(symbol.Name), search); rank >= 0 && (rank != scattered || symbol.Kind != Rule) {
				ranks[rank] = append(ranks[rank], symbol)
			}
		}
	}
	for _, rank := range ranks {
		slices.SortStableFunc(rank, func(a, b Symbol) int { return min(len(a.Container), 1) - min(len(b.Container), 1) })
	}
	found := slices.Concat(ranks[:]...)
	return found[:min(len(found), maxFound)]
}

// scattered is the rank of a name that has the letters, with others between them.
const scattered = 3

// rankOf is lower for a better match, and -1 for none.
func rankOf(name, search string) int {
	switch {
	case name == search:
		return 0
	case strings.HasPrefix(name, search):
		return 1
	case strings.Contains(name, search):
		return 2
	}
	for _, char := range search {
		var found bool
		if _, name, found = strings.Cut(name, string(char)); !found {
			return -1
		}
	}
	return scattered
}
