package main

import (
	"bufio"
	"io"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type jsonKindDiff struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Effect     analysis.Effect `json:"effect"`
	Examples   []jsonExample   `json:"examples"`
	// Evident are the differences that no request can show on both sides.
	Evident     []jsonExample `json:"evident,omitempty"`
	Unconfirmed []jsonPlace   `json:"unconfirmed,omitempty"`
}

type jsonExample struct {
	Change  analysis.Change `json:"change"`
	Cause   jsonPlace       `json:"cause"`
	Example map[string]any  `json:"example,omitempty"`
	Old     any             `json:"old,omitempty"`
	New     any             `json:"new,omitempty"`
}

type jsonObjectChange struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Namespace  string          `json:"namespace"`
	Name       string          `json:"name"`
	File       string          `json:"file"`
	Line       int             `json:"line"`
	Owner      analysis.Owner  `json:"owner,omitzero"`
	Change     analysis.Change `json:"change"`
	Old        any             `json:"old"`
	New        any             `json:"new"`
}

// spoolObjectsAsJSON ends each with a NUL, which JSON never has.
func spoolObjectsAsJSON(objects io.Writer) func(analysis.ObjectChange) error {
	return func(o analysis.ObjectChange) error {
		encoded, err := report.JSONAt(2, jsonObjectChange{
			o.APIVersion, o.Kind, o.Namespace, o.Name, report.Path(o.Location.File.Path), report.Line(o.Location), o.Owner, o.Change,
			report.Actual(o.Old.Actual), report.Actual(o.New.Actual),
		})
		if err == nil {
			_, err = objects.Write(append(encoded, 0))
		}
		return err
	}
}

func writeDiffJSON(out io.Writer, diff *analysis.Diff, objects io.Reader) error {
	j := report.NewJSONStream(out)
	j.Open("", '{')
	j.Open("kinds", '[')
	for _, kind := range diff.Kinds {
		j.Value("", jsonKindOf(kind))
	}
	j.Close()
	j.Open("objects", '[')
	for spooled := bufio.NewReader(objects); ; {
		encoded, err := spooled.ReadBytes(0)
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		j.Encoded("", encoded[:len(encoded)-1])
	}
	j.Close()
	writeSummary(j, diff.Summary)
	if len(diff.RefusedUpdates) > 0 {
		j.Value("refusedUpdates", jsonPlacesOf(diff.RefusedUpdates))
	}
	if len(diff.Notes) > 0 {
		j.Value("notes", diff.Notes)
	}
	j.Close()
	return j.Err()
}

func jsonKindOf(kind analysis.KindDiff) jsonKindDiff {
	written := jsonKindDiff{kind.APIVersion, kind.Kind, kind.Effect, []jsonExample{}, nil, jsonPlacesOf(kind.Unconfirmed)}
	for _, d := range kind.Differences {
		example := jsonExample{Change: d.Change, Cause: jsonPlaceOf(d.Cause.Location, d.Cause.Message)}
		if d.Example == nil {
			written.Evident = append(written.Evident, example)
			continue
		}
		example.Example, example.Old, example.New = d.Example.Fields, report.Actual(d.Old.Actual), report.Actual(d.New.Actual)
		written.Examples = append(written.Examples, example)
	}
	return written
}

func jsonPlacesOf(all []analysis.Related) (places []jsonPlace) {
	for _, related := range all {
		places = append(places, jsonPlaceOf(related.Location, related.Message))
	}
	return places
}
