package schema

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sort"
	"strings"
	"sync"
)

// The models of the fields that every object has.
const (
	ObjectMetaModel = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
	TypeMetaModel   = "io.k8s.apimachinery.pkg.apis.meta.v1.TypeMeta"
)

// table is lines of a key, a tab and a value, sorted by key. It is searched
// where it lies in the binary, so a row that nobody asks for costs nothing.
type table string

var (
	//go:embed tables/kinds.tsv
	kindTable table
	//go:embed tables/models.tsv
	modelTable table
	//go:embed tables/presence.tsv
	presenceTable table
	//go:embed tables/resources.json
	resourceTable string
)

func (t table) lookup(key string) (string, bool) {
	rowAt := func(offset int) (key, rest string) {
		key, rest, _ = strings.Cut(string(t[strings.LastIndexByte(string(t[:offset]), '\n')+1:]), "\t")
		return key, rest
	}
	offset := sort.Search(len(t), func(offset int) bool {
		found, _ := rowAt(offset)
		return found >= key
	})
	found, rest := rowAt(offset)
	if found != key || key == "" {
		return "", false
	}
	value, _, _ := strings.Cut(rest, "\n")
	return value, true
}

// decodeRow panics, since a test reads every row of the generated tables.
func decodeRow[T any](row string) (value T) {
	if err := json.Unmarshal([]byte(row), &value); err != nil {
		panic(fmt.Sprintf("corrupt built-in table: %v", err))
	}
	return value
}

// These caches are bounded by the tables.
var builtinModels, openAPIModels, builtinTypes sync.Map

// decodedModel decodes a row of the models once for each cache. It gives the zero value for a name that has none.
func decodedModel[T any](decoded *sync.Map, name string) (none T) {
	if model, ok := decoded.Load(name); ok {
		return model.(T)
	}
	row, ok := modelTable.lookup(name)
	if !ok {
		return none
	}
	model, _ := decoded.LoadOrStore(name, decodeRow[T](row))
	return model.(T)
}

func builtinModel(name string) definition {
	raw := decodedModel[map[string]any](&builtinModels, name)
	if raw == nil {
		return definition{}
	}
	return definition{raw: raw, key: name}
}

func kindKey(kind GVK) string { return kind.GroupVersion().String() + " " + kind.Kind }

func builtinType(kind GVK) *Type {
	if t, ok := builtinTypes.Load(kind); ok {
		return t.(*Type)
	}
	tr := builtinTree(kind)
	if tr == nil {
		return nil
	}
	t, _ := builtinTypes.LoadOrStore(kind, tr.builtinRoot())
	return t.(*Type)
}

func builtinTree(kind GVK) *tree {
	if _, ok := kindTable.lookup(kindKey(kind)); !ok {
		return nil
	}
	return &tree{name: kindKey(kind), resource: Builtin.ResourceOf(kind)}
}

func (tr *tree) builtinRoot() *Type {
	model, _ := kindTable.lookup(tr.name)
	return tr.newType(nil, "", definition{raw: map[string]any{"$ref": model}})
}

type resourceIndex struct {
	all     []*Resource
	byGroup map[string][]*Resource
}

var builtinResources = sync.OnceValue(func() resourceIndex {
	index := resourceIndex{all: decodeRow[[]*Resource](resourceTable), byGroup: map[string][]*Resource{}}
	for _, r := range index.all {
		index.byGroup[r.Group] = append(index.byGroup[r.Group], r)
	}
	return index
})
