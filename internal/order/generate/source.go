package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// descriptions has each field's comment, on one line.
type descriptions map[*schema.Field]string

func readDescriptions(contractDir string) (descriptions, error) {
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(contractDir, "order.go"), nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	comments := map[string]string{}
	for node := range ast.Preorder(file) {
		declared, isType := node.(*ast.TypeSpec)
		if !isType {
			continue
		}
		for inner := range ast.Preorder(declared) {
			if field, isField := inner.(*ast.Field); isField && len(field.Names) == 1 {
				words := strings.Fields(field.Doc.Text() + field.Comment.Text())
				comments[declared.Name.Name+"."+field.Names[0].Name] = strings.Join(words, " ")
			}
		}
	}
	found := descriptions{}
	for _, owner := range typesUnder(schema.Order, anyField) {
		for _, field := range owner.Fields {
			found[field] = comments[owner.Name+"."+field.GoName]
			if found[field] == "" {
				return nil, fmt.Errorf("%s.%s needs a comment in order.go that describes it", owner.Name, field.GoName)
			}
		}
	}
	return found, nil
}

func anyField(*schema.Field) bool { return true }

// typesUnder returns the root and each type that it reaches through the fields to follow. A Go type that two fields
// have comes twice.
func typesUnder(root *schema.Type, follow func(*schema.Field) bool) []*schema.Type {
	types := []*schema.Type{root}
	for _, field := range root.Where(follow) {
		if field.Type != nil {
			types = append(types, typesUnder(field.Type, follow)...)
		}
	}
	return types
}

// distinctTypes is typesUnder the order, with each Go type once.
func distinctTypes(follow func(*schema.Field) bool) (types []*schema.Type) {
	for _, next := range typesUnder(schema.Order, follow) {
		if !slices.ContainsFunc(types, func(earlier *schema.Type) bool { return earlier.Name == next.Name }) {
			types = append(types, next)
		}
	}
	return types
}
