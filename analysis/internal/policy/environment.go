package policy

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/types"
	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/apiserver/pkg/cel/mutation"
)

// Newest is the minor version of the Kubernetes that is built in.
func Newest() int {
	return int(environment.DefaultCompatibilityVersion().Minor()) + 1
}

// serverLibraries gives what a server of a minor version accepts in new expressions. That is what the version
// before it could run, so that a cluster can be rolled back.
func serverLibraries(minor int) *cel.Env {
	return environment.MustBaseEnvSet(version.MajorMinor(1, uint(max(minor-1, 0)))).NewExpressionsEnv()
}

// keywordFieldsSince is the first version to accept self.namespace for self.__namespace__.
const keywordFieldsSince = 32

// A declaration is a policy's variable as later expressions see it.
type declaration struct {
	name string
	typ  *cel.Type
}

// A scopeKey holds all that an environment depends on.
type scopeKey struct {
	role                 *Role
	version              int
	params, hasVariables bool
	variables            string
	self                 [sha256.Size]byte
	optionalOldSelf      bool
}

type scope struct {
	env  *cel.Env
	self *apiservercel.DeclType
	err  error
	// functions saves the copy that the environment makes each time it is asked.
	functions func() map[string]*decls.FunctionDecl
}

var scopes = newCache[scopeKey, *scope](512)

func newCache[K comparable, V any](size int) func() *lru.Cache[K, V] {
	return sync.OnceValue(func() *lru.Cache[K, V] {
		cache, _ := lru.New[K, V](size) // fails only on a size below 1
		return cache
	})
}

func keyOf(site *Site, declared []declaration, minor int) scopeKey {
	key := scopeKey{
		role: site.Role, version: minor, optionalOldSelf: site.OptionalOldSelf,
		params: site.Declares("params"), hasVariables: site.Declares("variables"),
	}
	if site.self != nil {
		key.self = site.self.digest
	}
	if key.hasVariables {
		var text strings.Builder
		for _, variable := range declared {
			text.WriteString(variable.name + "\x00" + variable.typ.String() + "\x00")
		}
		key.variables = text.String()
	}
	return key
}

func scopeOf(site *Site, declared []declaration, key scopeKey) *scope {
	if cached, ok := scopes().Get(key); ok {
		return cached
	}
	built := &scope{}
	if site.self != nil {
		built.self = site.self.declType()
	}
	built.env, built.err = newEnvironment(site, built.self, declared, key.version)
	built.functions = sync.OnceValue(built.env.Functions)
	scopes().Add(key, built)
	return built
}

// newEnvironment declares what the server's compilers do. They cannot be used themselves: they hide the tree.
func newEnvironment(site *Site, self *apiservercel.DeclType, declared []declaration, minor int) (*cel.Env, error) {
	options := []cel.EnvOption{cel.EnableMacroCallTracking()}
	var objects []*apiservercel.DeclType
	object := func(declType *apiservercel.DeclType) *cel.Type {
		objects = append(objects, declType)
		return declType.CelType()
	}
	for _, name := range site.Role.Variables {
		if !site.Declares(name) {
			continue
		}
		typ := cel.DynType
		switch name {
		case "request":
			typ = object(plugincel.BuildRequestType())
		case "namespaceObject":
			typ = object(plugincel.BuildNamespaceType())
		case "variables":
			typ = object(variablesType(declared))
		case "result":
			typ = cel.BoolType
		case "authorizer":
			typ = library.AuthorizerType
			options = append(options, cel.Variable(plugincel.RequestResourceAuthorizerVarName, library.ResourceCheckType))
		case "self", "oldSelf":
			if self != nil {
				typ = object(self)
			}
			if name == "oldSelf" && site.OptionalOldSelf {
				typ = cel.OptionalType(typ)
			}
		}
		options = append(options, cel.Variable(name, typ))
	}
	base := site.Role.libraries(minor)
	provider := apiservercel.NewDeclTypeProvider(objects...)
	provider.SetRecognizeKeywordAsFieldName(minor >= keywordFieldsSince)
	providerOptions, err := provider.EnvOptions(base.CELTypeProvider())
	if err != nil {
		return nil, fmt.Errorf("declaring the types of a %s: %w", site.Role.Name, err)
	}
	options = append(options, providerOptions...)
	if site.Role.patchTypes {
		options = append(options, common.ResolverEnvOption(&mutation.DynamicTypeResolver{}), library.JSONPatch())
	}
	return base.Extend(options...)
}

func variablesType(declared []declaration) *apiservercel.DeclType {
	fields := map[string]*apiservercel.DeclField{}
	for _, variable := range declared {
		declType := apiservercel.NewSimpleTypeWithMinSize(variable.typ.String(), variable.typ, nil, 0)
		fields[variable.name] = apiservercel.NewDeclField(variable.name, declType, true, nil, nil)
	}
	return apiservercel.NewObjectType("kubernetes.variables", fields)
}

// erase gives what the server keeps of a variable's type: scalars, lists and maps. All else is dyn,
// and here so is what is nested beyond reason, since each variable could double the size of a type.
func erase(typ *cel.Type, depth int) *cel.Type {
	if depth > 8 {
		return cel.DynType
	}
	switch typ.Kind() {
	case types.BoolKind, types.BytesKind, types.DoubleKind, types.DurationKind, types.IntKind,
		types.NullTypeKind, types.StringKind, types.TimestampKind, types.UintKind:
		return typ
	case types.ListKind:
		return cel.ListType(erase(typ.Parameters()[0], depth+1))
	case types.MapKind:
		return cel.MapType(erase(typ.Parameters()[0], depth+1), erase(typ.Parameters()[1], depth+1))
	}
	return cel.DynType
}
