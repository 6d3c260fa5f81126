package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/apiserver/pkg/cel/mutation"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// Newest is the minor version of the Kubernetes that is built in.
func Newest() int {
	return int(environment.DefaultCompatibilityVersion().Minor()) + 1
}

// ServerLibraries gives what a server of a minor version accepts in new expressions. That is what the version
// before it could run, so that a cluster can be rolled back.
func ServerLibraries(minor int) *cel.Env {
	return environment.MustBaseEnvSet(version.MajorMinor(1, uint(max(minor-1, 0)))).NewExpressionsEnv()
}

// A declaration is a policy's variable as later expressions see it.
type declaration struct {
	name string
	typ  *cel.Type
}

// declarations has variables by the first word of their name. An environment gets only those that its expression
// may name, which keeps a policy linear in its variables.
type declarations map[string][]declaration

func (d declarations) add(variable declaration) {
	if words := wordsOf(variable.name); len(words) > 0 {
		d[words[0]] = append(d[words[0]], variable)
	}
}

func (d declarations) namedIn(text string) (named []declaration) {
	if len(d) == 0 || !strings.Contains(text, "variables") {
		return nil
	}
	words := slices.DeleteFunc(wordsOf(text), func(word string) bool { return d[word] == nil })
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		named = append(named, d[word]...)
	}
	return named
}

// wordsOf drops the underscores around each word, since .namespace also reads __namespace__.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		words[i] = strings.Trim(word, "_")
	}
	return words
}

// A scopeKey holds all that an environment depends on.
type scopeKey struct {
	host    *Host
	role    *Role
	version int
	// inputs has a bit for each of the role's that is in scope.
	inputs    uint64
	variables string
	self      cache.Digest
}

type scope struct {
	env  *cel.Env
	self *apiservercel.DeclType
	err  error
	// functions saves the copy that the environment makes each time it is asked.
	functions func() map[string]*decls.FunctionDecl
}

var scopes = cache.New[scopeKey, *scope](512)

func keyOf(site *Site, declared []declaration, minor int) scopeKey {
	key := scopeKey{host: site.Host, role: site.Role, version: minor}
	for i, input := range site.Role.Inputs {
		if site.has(input) {
			key.inputs |= 1 << i
		}
	}
	if site.OnSchema() {
		key.self = site.Schema.Digest()
	}
	if site.Declares("variables") {
		var text strings.Builder
		for _, variable := range declared {
			text.WriteString(variable.name + "\x00" + variable.typ.String() + "\x00")
		}
		key.variables = text.String()
	}
	return key
}

func scopeOf(site *Site, declared []declaration, key scopeKey) *scope {
	return scopes.GetOrCompute(key, func() *scope {
		d := &Declarer{Minor: key.version, variables: declared}
		if site.OnSchema() {
			d.Self = site.Schema.DeclType()
		}
		env, err := d.environment(site)
		return &scope{env, d.Self, err, sync.OnceValue(env.Functions)}
	})
}

// A Declarer gathers the declarations of one environment. The hosts' own compilers cannot be used: they hide the tree.
type Declarer struct {
	// Minor is the version of Kubernetes.
	Minor int
	// Self is the type of the site's schema node, or nil.
	Self *apiservercel.DeclType
	// Options are added to the environment.
	Options []cel.EnvOption

	objects   []*apiservercel.DeclType
	variables []declaration
}

// Object declares a type that has fields.
func (d *Declarer) Object(declType *apiservercel.DeclType) *cel.Type {
	d.objects = append(d.objects, declType)
	return declType.CelType()
}

// Variables declares the type that has a field for each earlier variable that the site may name.
func (d *Declarer) Variables() *cel.Type {
	fields := map[string]*apiservercel.DeclField{}
	for _, variable := range d.variables {
		declType := apiservercel.NewSimpleTypeWithMinSize(variable.typ.String(), variable.typ, nil, 0)
		fields[variable.name] = apiservercel.NewDeclField(variable.name, declType, true, nil, nil)
	}
	return d.Object(apiservercel.NewObjectType("kubernetes.variables", fields))
}

func (d *Declarer) environment(site *Site) (*cel.Env, error) {
	options := []cel.EnvOption{cel.EnableMacroCallTracking()}
	for _, input := range site.Inputs() {
		typ := cel.DynType
		if input.Declare != nil {
			typ = input.Declare(d)
		}
		options = append(options, cel.Variable(input.Name, typ))
	}
	base := site.Host.Libraries(d.Minor)
	provider := apiservercel.NewDeclTypeProvider(d.objects...)
	provider.SetRecognizeKeywordAsFieldName(d.Minor >= release.ReservedWords.Since())
	providerOptions, err := provider.EnvOptions(base.CELTypeProvider())
	if err != nil {
		return nil, fmt.Errorf("declaring the types of a %s: %w", site.Role.Name, err)
	}
	if options = slices.Concat(options, d.Options, providerOptions); site.IsMutation() {
		options = append(options, common.ResolverEnvOption(&mutation.DynamicTypeResolver{}), library.JSONPatch())
	}
	return base.Extend(options...)
}

// MustEnv is for an environment whose options are fixed.
func MustEnv(env *cel.Env, err error) *cel.Env {
	if err != nil {
		panic(err)
	}
	return env
}

// erase gives what the server keeps of a variable's type: scalars, lists and maps. All else is dyn, unless it
// is to be kept. Here so is what is nested beyond reason, since each variable could double the size of a type.
func erase(typ *cel.Type, depth int, keep bool) *cel.Type {
	if depth > 8 {
		return cel.DynType
	}
	switch typ.Kind() {
	case types.BoolKind, types.BytesKind, types.DoubleKind, types.DurationKind, types.IntKind,
		types.NullTypeKind, types.StringKind, types.TimestampKind, types.UintKind:
		return typ
	case types.ListKind:
		return cel.ListType(erase(typ.Parameters()[0], depth+1, keep))
	case types.MapKind:
		return cel.MapType(erase(typ.Parameters()[0], depth+1, keep), erase(typ.Parameters()[1], depth+1, keep))
	}
	if keep {
		return typ
	}
	return cel.DynType
}
