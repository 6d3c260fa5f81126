package authconfig

import (
	"reflect"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	authenticationcel "k8s.io/apiserver/pkg/authentication/cel"
	authorizationcel "k8s.io/apiserver/pkg/authorization/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/internal/testenv"
)

// refusedUpstream asks the server's own compiler for a role.
func refusedUpstream(role *policy.Role, text string) (err error) {
	authentication, authorization := authenticationcel.NewDefaultCompiler, authorizationcel.NewDefaultCompiler
	switch role {
	case matchCondition:
		_, err = authorization().CompileCELExpression(&authorizationcel.SubjectAccessReviewMatchCondition{Expression: text})
	case userRule:
		_, err = authentication().CompileUserExpression(&authenticationcel.UserValidationCondition{Expression: text})
	case claimRule:
		_, err = authentication().CompileClaimsExpression(&authenticationcel.ClaimValidationCondition{Expression: text})
	default:
		_, err = authentication().CompileClaimsExpression(&authenticationcel.ClaimMappingExpression{Expression: text})
	}
	return err
}

func compare(t *testing.T, role *policy.Role, text string) {
	t.Helper()
	site := &policy.Site{Host: Authentication, Role: role, Text: text}
	if role == matchCondition {
		site.Host = Authorization
	}
	issues := policy.Compile([]*policy.Site{site}, 0)[0].Issues
	if err := refusedUpstream(role, text); (err != nil) != (len(issues) > 0) {
		t.Errorf("%s `%s`: the server says %v, and we say %v", role.Name, text, err, issues)
	}
}

func TestCompilesAsTheServerDoes(t *testing.T) {
	for text := range strings.Lines(testenv.Read(t, "testdata/expressions.txt")) {
		for _, role := range []*policy.Role{groupsMapping, claimRule, userRule, matchCondition} {
			compare(t, role, strings.TrimSpace(text))
		}
	}
}

// A field that a later release gives one of these Go types is then compared too.
func TestDeclaresTheFieldsThatTheServerDoes(t *testing.T) {
	var visit func(role *policy.Role, path string, property openAPI)
	visit = func(role *policy.Role, path string, property openAPI) {
		compare(t, role, "dyn("+path+") == 1")
		compare(t, role, path+" == ''")
		compare(t, role, path+" == ['']")
		fields, _ := property["properties"].(properties)
		for name, inner := range fields {
			visit(role, path+"."+name, inner.(openAPI))
		}
		if item, ok := property["items"].(openAPI); ok {
			visit(role, path+"[0]", item)
		}
	}
	visit(userRule, "user", schema.DescribeGoType(reflect.TypeFor[authenticationv1.UserInfo](), choicesOf))
	visit(matchCondition, "request", schema.DescribeGoType(reflect.TypeFor[authorizationv1.SubjectAccessReviewSpec](), choicesOf))
}
