package report

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/docs/diagnostics"
)

// PageURL is the address of a code's page, in the repository that the module's path names.
func PageURL(code analysis.Code) string {
	return "https://github.com/preadmit/preadmit/blob/main/docs/diagnostics/" + string(code) + ".md"
}

// A Page is the manual's account of one diagnostic code.
type Page struct {
	Code     analysis.Code     `json:"code"`
	Severity analysis.Severity `json:"severity"`
	Summary  string            `json:"summary"`
	Markdown string            `json:"markdown"`
}

// PageOf relies on each page's second paragraph being its summary.
func PageOf(code analysis.Code) (Page, error) {
	data, err := diagnostics.Pages.ReadFile(string(code) + ".md")
	if err != nil {
		return Page{}, err
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	return Page{code, code.Default(), strings.Split(text, "\n\n")[1], text}, nil
}

var manualLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^\[\]]+)\]\(([\w./-]+\.md(?:#[\w-]+)?)\)`) })

// WithoutLinks is for a reader who cannot follow a page's links to others.
func WithoutLinks(markdown string) string { return manualLink().ReplaceAllString(markdown, "$1") }

// section gives the text under a heading.
func (p Page) section(heading string) string {
	_, text, _ := strings.Cut(p.Markdown, "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return strings.TrimSpace(text)
}

// withFullLinks is for a part of the page that is shown away from the manual.
func (p Page) withFullLinks(markdown string) string {
	base, _ := url.Parse(PageURL(p.Code)) // A code has only letters and dashes.
	return manualLink().ReplaceAllStringFunc(markdown, func(link string) string {
		parts := manualLink().FindStringSubmatch(link)
		target, _ := base.Parse(parts[2]) // The pattern admits nothing that an address cannot have.
		return "[" + parts[1] + "](" + target.String() + ")"
	})
}
