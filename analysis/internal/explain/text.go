package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// maxWidth is the most characters of one value, or of one piece of an expression.
const maxWidth = 80

const errorPrefix = "error: "

// Source is a node's text on one line, cut short if it is long.
func Source(e policy.Expression, n *policy.Node) string {
	return shorten(oneLine(e.Text[n.Span.Start:n.Span.End]))
}

func (r reader) text(n *policy.Node) string { return Source(r.Expression, n) }

func (r reader) between(start, end int) string { return oneLine(r.Text[start:end]) }

// oneLine drops comments, and turns each stretch of white space into one blank, or into none inside a chain of calls.
func oneLine(text string) string {
	var line strings.Builder
	end, previous := 0, ""
	for _, token := range policy.Tokens(text) {
		if token.Kind == policy.Comment {
			continue
		}
		if token.Span.Start > end && previous != "(" && token.Text != "." && token.Text != ")" {
			line.WriteByte(' ')
		}
		line.WriteString(strings.ReplaceAll(token.Text, "\n", `\n`))
		end, previous = token.Span.End, token.Text
	}
	if end < len(text) && previous != "(" {
		line.WriteByte(' ')
	}
	return line.String()
}

// shorten keeps both ends, since a chain of calls says most in its last.
func shorten(text string) string {
	characters := []rune(text)
	if len(characters) <= maxWidth {
		return text
	}
	return string(characters[:maxWidth*2/3]) + "..." + string(characters[len(characters)-maxWidth/4:])
}

// brief writes a node's value as CEL would, with as many items as fit and nothing of a Secret's values. The node may be nil.
func (r reader) brief(n *policy.Node, value ref.Val) string { return r.briefWithin(n, value, maxWidth) }

func (r reader) briefWithin(n *policy.Node, value ref.Val, room int) string {
	if types.IsError(value) {
		return errorPrefix + shorten(r.errorText(n, value))
	}
	return briefWithin(value, room, r.Secrets[n], r.mask)
}

// errorText withholds the words of an error that a node raised over a secret value, since they may quote it.
func (r reader) errorText(n *policy.Node, err ref.Val) string {
	if n != nil && slices.ContainsFunc(append([]*policy.Node{n.Target}, n.Args...), func(operand *policy.Node) bool {
		return r.Secrets[operand] == secret.Hidden
	}) {
		return secret.Placeholder
	}
	return r.mask.Text(fmt.Sprint(err))
}

// shapeOf also knows a Secret that lies inside another object.
func shapeOf(value traits.Mapper, shape secret.Shape) secret.Shape {
	header := map[string]any{}
	for _, key := range []string{"apiVersion", "kind", "name"} {
		if field, found := value.Find(types.String(key)); found && field != nil {
			header[key] = field.Value()
		}
	}
	return cmp.Or(shape, secret.Of(header))
}

func briefWithin(value ref.Val, room int, shape secret.Shape, mask secret.Mask) string {
	switch value.(type) {
	case types.Bool, types.Null, *types.Optional:
	default:
		if shape == secret.Hidden {
			return secret.Placeholder
		}
	}
	switch value := value.(type) {
	case types.String:
		if text := mask.Text(string(value)); text != secret.Placeholder {
			return strconv.Quote(shorten(text))
		}
		return secret.Placeholder
	case types.Null:
		return "null"
	case types.Bytes:
		return "b" + strconv.Quote(shorten(mask.Text(string(value))))
	case types.Double, types.Uint:
		return types.Format(value)
	case types.Timestamp:
		return value.Format(time.RFC3339)
	case *types.Err:
		return errorPrefix + shorten(value.Error())
	case *types.Optional:
		if !value.HasValue() {
			return "optional.none()"
		}
		return briefWithin(value.GetValue(), room, shape, mask)
	case traits.Lister:
		size, _ := value.Size().(types.Int)
		return "[" + briefItems(int(size), room, func(i, room int) string {
			return briefWithin(value.Get(types.Int(i)), room, shape.Any(), mask)
		}) + "]"
	case traits.Mapper:
		keys, shape := interpret.SortedKeys(value), shapeOf(value, shape)
		if i := slices.Index(keys, ref.Val(types.String("name"))); i > 0 {
			keys = slices.Insert(slices.Delete(keys, i, i+1), 0, ref.Val(types.String("name"))) // it tells most
		}
		return "{" + briefItems(len(keys), room, func(i, room int) string {
			key := fmt.Sprint(keys[i])
			return mask.Key(key) + ": " + briefWithin(value.Get(keys[i]), room, shape.Field(key), mask)
		}) + "}"
	case fmt.Stringer:
		return shorten(value.String())
	case types.Bool, types.Int:
		return fmt.Sprint(value)
	}
	return value.Type().TypeName()
}

func briefItems(count, room int, item func(index, room int) string) string {
	var items []string
	for i := range count {
		if room <= 0 {
			items = append(items, fmt.Sprintf("... %d more", count-i))
			break
		}
		items = append(items, item(i, room/2))
		room -= len(items[i]) + len(", ")
	}
	return strings.Join(items, ", ")
}
