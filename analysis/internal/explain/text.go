package explain

import (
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

// brief writes a value as CEL would, with as many items as fit.
func brief(value ref.Val) string { return briefWithin(value, maxWidth) }

func briefWithin(value ref.Val, room int) string {
	switch value := value.(type) {
	case types.String:
		return strconv.Quote(shorten(string(value)))
	case types.Null:
		return "null"
	case types.Bytes:
		return "b" + strconv.Quote(shorten(string(value)))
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
		return briefWithin(value.GetValue(), room)
	case traits.Lister:
		size, _ := value.Size().(types.Int)
		return "[" + briefItems(int(size), room, func(i, room int) string { return briefWithin(value.Get(types.Int(i)), room) }) + "]"
	case traits.Mapper:
		keys := interpret.SortedKeys(value)
		if i := slices.Index(keys, ref.Val(types.String("name"))); i > 0 {
			keys = slices.Insert(slices.Delete(keys, i, i+1), 0, ref.Val(types.String("name"))) // it tells most
		}
		return "{" + briefItems(len(keys), room, func(i, room int) string {
			return fmt.Sprint(keys[i]) + ": " + briefWithin(value.Get(keys[i]), room)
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
