package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// accept returns the edits that make a case expect what happened. Fields that hold stay as they are.
func (j *judge) accept(ctx context.Context, testCase *source.Node) ([]source.Edit, error) {
	fields, isMap := j.node.Value().(map[string]any)
	stale := j.failed
	if !isMap {
		fields, stale = map[string]any{}, []string{"outcome"}
	}
	if j.node == nil && !j.Result.Allowed {
		stale = append(stale, "message")
	} else if j.node == nil && len(j.Result.Mutations) > 0 {
		stale = append(stale, "changed")
	}
	if j.node == nil && len(j.Result.Violations) > 1 {
		stale = append(stale, "violations")
	}
	for _, field := range stale {
		value, err := j.actual(ctx, field)
		if err != nil {
			return nil, err
		}
		if fields[field] = value; value != nil {
			continue
		}
		delete(fields, field)
		if field == "object" {
			delete(fields, "ignore")
		}
		if fields["allowed"] == nil {
			fields["outcome"] = string(j.Result.Outcome) // says why the field is gone
		}
	}
	if !isMap && len(fields) == 1 {
		return SetExpect(testCase, fields["outcome"])
	}
	return SetExpect(testCase, fields)
}

// SetExpect returns the edits that give a case a new `expect`.
func SetExpect(testCase *source.Node, value any) ([]source.Edit, error) {
	edits, err := testCase.UpdateField("expect", value)
	if err != nil {
		return nil, fmt.Errorf("the expectation is %w", err)
	}
	return edits, nil
}

// actual returns the value with which a field of `expect` holds, or nil if there is none.
func (j *judge) actual(ctx context.Context, field string) (any, error) {
	got := j.Result
	switch field {
	case "outcome":
		return string(got.Outcome), nil
	case "allowed":
		return got.Allowed, nil
	case "by":
		return j.actualBy(), nil
	case "violations":
		return list(violationTexts(got)), nil
	case "warnings":
		return list(got.Warnings), nil
	case "auditAnnotations":
		return j.actualAnnotations(), nil
	case "changed":
		return j.actualChanges(), nil
	case "unchanged":
		return !*j.Unchanged, nil
	}
	if got.Allowed {
		return j.actualOfAdmitted(ctx, field)
	}
	switch field {
	case "code":
		return int64(got.Code), nil
	case "reason":
		return got.Reason, nil
	case "message":
		// The rule's own words outlast those that the server puts around them.
		if len(got.Causes) > 0 && got.Causes[0].Message != "" && strings.Contains(got.Message, got.Causes[0].Message) {
			return got.Causes[0].Message, nil
		}
		return got.Message, nil
	}
	return nil, nil
}

func (j *judge) actualOfAdmitted(ctx context.Context, field string) (any, error) {
	if field == "idempotent" {
		return !*j.Idempotent, nil
	}
	if j.Result.Object == nil {
		return nil, nil
	}
	switch field {
	case "contains":
		return j.actualParts(ctx), nil
	case "absent":
		var still []string
		for _, pointer := range j.absent {
			if _, found := pointer.Lookup(j.Result.Object); !found {
				still = append(still, pointer.String())
			}
		}
		if still != nil {
			return list(still), nil
		}
	case "object":
		return j.actualObject(ctx)
	}
	return nil, nil
}

func (j *judge) actualBy() any {
	by := j.Result.By
	switch {
	case by.Plugin != "":
		return map[string]any{"plugin": by.Plugin}
	case by.Policy == "":
		return nil
	case by.Binding == "" || j.By.Binding == "":
		return map[string]any{"policy": by.Policy}
	}
	return map[string]any{"policy": by.Policy, "binding": by.Binding}
}

func (j *judge) actualAnnotations() any {
	kept := map[string]any{}
	for key := range j.AuditAnnotations {
		if value, found := j.Result.AuditAnnotations[key]; found {
			kept[key] = value
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

func (j *judge) actualChanges() any {
	touched, elsewhere := j.sortChanges(netChanges(j.Result.Mutations))
	var pointers []string
	for _, pointer := range touched {
		pointers = append(pointers, pointer.String())
	}
	for _, change := range elsewhere {
		pointers = append(pointers, change.Path.Pointer().String())
	}
	return list(slices.Compact(pointers))
}

func list(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}
