package generated

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A fieldList is the fields of a map in the making.
type fieldList []*source.Node

func (l fieldList) get(name string) *source.Node {
	if i := slices.IndexFunc(l, func(field *source.Node) bool { return field.Name == name }); i >= 0 {
		return l[i]
	}
	return nil
}

// set removes the field if the value is nil.
func (l *fieldList) set(name string, value *source.Node) {
	if value != nil && value.Name != name {
		value = value.As(name)
	}
	switch i := slices.IndexFunc(*l, func(field *source.Node) bool { return field.Name == name }); {
	case i >= 0 && value == nil:
		*l = slices.Delete(*l, i, i+1)
	case i >= 0:
		(*l)[i] = value
	case value != nil:
		*l = append(*l, value)
	}
}

// replacing gives a map with one field in place of that of the same name.
func replacing(holder, field *source.Node) *source.Node {
	fields := fieldList(slices.Clone(holder.Fields()))
	fields.set(field.Name, field)
	return holder.With(fields)
}
