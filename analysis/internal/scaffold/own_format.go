package scaffold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// OwnFormat gives that of a file whose host has one, and nil for a file that gets an AdmissionTest.
func OwnFormat(in Input) *suite.Format {
	if slices.ContainsFunc(in.documents(), func(doc *source.Document) bool { return doc.GroupKind().IsTestable() }) {
		return nil
	}
	for _, format := range in.Environment.Formats {
		if format.Host != nil && slices.ContainsFunc(in.documents(), (policy.Hosts{format.Host}).Reads) {
			return &format
		}
	}
	return nil
}

// An OwnTest is a test file in a host's own format, which has a document for each one under test.
type OwnTest struct {
	Path, Text string
	// Added counts the cases that it has gained.
	Added int
	Unmet []Goal
}

// ExtendOwn adds to a test file the cases that those which have passed lack. With no test file, it makes one.
func ExtendOwn(ctx context.Context, in Input, format *suite.Format, old *source.File, passed []*suite.Result) (*OwnTest, error) {
	d := &draft{Input: in}
	var suites []*suite.Suite
	if old != nil {
		d.Output, suites = old.Path, in.Environment.Load(old)
	} else if err := d.place(); err != nil {
		return nil, err
	} else {
		old = source.NewFile(d.Output, "")
	}
	test, names := &OwnTest{Path: d.Output, Text: old.Text}, caseNames(old)
	for _, doc := range in.documents() {
		if format.Host.KindOf(doc) == nil {
			continue
		} else if doc.Templated() {
			return nil, errors.New("the file is a template, which no test of this kind can name: render it, and give init the result")
		}
		header := append(d.identity(format.Name), format.Header(doc, in.World.Catalog, d.relative)...)
		i := slices.IndexFunc(suites, func(s *suite.Suite) bool { return s.Lacking != nil && slices.Contains(s.Subjects, doc.Root) })
		var loaded *suite.Suite
		if i >= 0 {
			loaded = suites[i]
		} else {
			loaded = in.Environment.Load(source.NewFile(d.Output, source.Format(header)+"cases: []\n"))[0]
		}
		problems := loaded.Problems
		if loaded.LacksOnlyCases {
			problems = problems[1:] // Any others are faults of what is under test.
		}
		if len(problems) > 0 {
			return nil, fmt.Errorf("no test of this file could run: %w", problems[0].AsError())
		}
		proposal := loaded.Lacking(ctx, passed)
		test.Added, test.Unmet = test.Added+len(proposal.Cases), append(test.Unmet, proposal.Unmet...)
		switch w := (ownWriter{proposal.Cases, names}); {
		case len(proposal.Cases) == 0:
		case i >= 0:
			if err := test.extend(slices.Index(old.Documents(), loaded.Doc), w); err != nil {
				return nil, err
			}
		default:
			test.addDocument(header, w)
		}
	}
	if test.Text == "" && ctx.Err() == nil {
		return nil, errors.New("there is nothing to test: no rule of the file runs on anything; `preadmit lint` says why, if it has rules")
	}
	return test, ctx.Err()
}

func (t *OwnTest) extend(document int, w ownWriter) (err error) {
	doc := source.NewFile(t.Path, t.Text).Documents()[document]
	t.Text, err = appendCases(doc, len(w.cases), w.lines, func(i int) source.Ordered { return w.fields(w.cases[i], nil) })
	return err
}

func (t *OwnTest) addDocument(header source.Ordered, w ownWriter) {
	text := withoutIdleAnchors(source.Format(header)+"cases:\n"+indented(w.lines(&anchors{taken: map[string]bool{}})), 0, nil)
	if t.Text == "" {
		t.Text = preamble + text
	} else {
		t.Text = strings.TrimSuffix(t.Text, "\n") + "\n---\n" + text
	}
}

type ownWriter struct {
	cases []suite.ProposedCase
	taken map[string]bool // the names of the file's cases
}

func (w ownWriter) lines(known *anchors) string {
	var items []string
	for _, c := range w.cases {
		item := asItem(w.fields(c, known))
		if c.Remark != "" {
			item = "# " + oneLine(c.Remark) + "\n" + item
		}
		items = append(items, item)
	}
	return strings.Join(items, "\n")
}

// fields writes the object out if there are no anchors.
func (w ownWriter) fields(c suite.ProposedCase, known *anchors) source.Ordered {
	name := takeName(w.taken, c.Name, c.Name)
	object := source.InOrder(c.Object, nil)
	if known != nil {
		object = known.derive(c.Object, c.Base)
	}
	return source.Ordered{{Key: "name", Value: name}, {Key: "object", Value: object}, {Key: "expect", Value: source.InOrder(c.Expect, nil)}}
}
