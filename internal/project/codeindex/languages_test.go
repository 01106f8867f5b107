package codeindex

import (
	"strings"
	"testing"
)

func TestExportedNames(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"a.go", `package a
const (A, b = 1, 2)
var V = func() { type Local int }
type (List[T any] struct{ Field int }; hidden int)
func (l *List[T]) Push() {}
func (List[T]) pop() {}
func (hidden) Method() {}
// func Comment() {}
func New() {}`, "A, List, List.Push, New, V"},
		{"broken.go", "package a\nfunc Good() {}\nfunc bad( {", "Good"},
		{"a.ts", `export async function* load() {}
export default abstract class Store<T> {}
export const enum Kind {}
const tick = /~/;
export const limit: number = 1, glob = "src/*"
export interface Props {}
export type Id = string
export {
  a as b, // not c
  type D,
} from "./x"
export * as ns from "./y"
export const { e, f: g = h } = other
/*
export const commented = 1
*/
const t = ~
export const templated = 1
~
function hidden() {}`, "D, Id, Kind, Props, Store, b, e, g, limit, load, ns"},
		{"a.jsx", "export default () => <p>It's</p>\nexport function Two() {}", "Two, default"},
		{"a.cjs", "exports.a = 1\nmodule.exports.b = 2\nmodule.exports = { c, d: f(x, y), async e(p, q) { r, s }, ...rest }\nz, w", "a, b, c, d, e"},
		{"b.cjs", "module.exports = class Server {}", "Server"},
		{"a.py", `"""
def documented(): pass
"""
LIMIT: int = 3
logger = 1
async def fetch(): pass
def _hidden(): pass
class Café(Base):
    def method(self): pass`, "Café, LIMIT, fetch"},
		{"all.py", "__all__ = [\n  'a',  # not 'c' (yet)\n  \"b\",\n]\ndef d(): pass", "a, b"},
		{"a.rs", `pub struct Store<'a> { pub field: &'a str }
impl Store<'_> {
    pub const fn new() {}
    fn hidden() { let q = '"'; }
}
pub(crate) fn internal() {}
pub unsafe extern "C" fn raw() {}
pub const LIMIT: u8 = 1;
pub static mut COUNT: u8 = 1;
pub use a::{self, b::C, d as e, f::*};
const S: &str = r#"
pub fn quoted() {}
"#;
#[macro_export]
macro_rules! shout { () => {} }`, "C, COUNT, LIMIT, Store, e, new, raw, shout"},
		{"A.java", "// public class No\npublic final class A { public record B() {} class C {} }", "A, B"},
		{"a.rb", "module Shop\n  class Cart < Base\n  end\nend", "Cart, Shop"},
	} {
		source := strings.ReplaceAll(c.source, "~", "`")
		for _, saved := range []string{source, "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n")} {
			expect(t, build(t, project(t, map[string]string{c.name: saved}), Options{}), c.name+": "+c.want)
		}
	}
}
