"""Tests that can't fail. A line that ends in `!rule` is where a finding begins; all else is a look-alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marked_samples import expected, reported
from outrider.index.syntax import Tree
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.comparisons import macro_arguments
from researching import findings, inquiry_for

PYTHON = {
    "shop.py": """
        def total(prices):
            return sum(prices)
        def validate(order):
            if not order:
                raise ValueError
        class Cart:
            def add(self, price):
                self.last = price
            def size(self):
                return 1
    """,
    "tests/helpers.py": """
        import unittest
        def compare(a, b):
            inner(a, b)
        def inner(a, b):
            assert a == b
        def verify_total(value):
            print(value)
        def assert_fine(value):
            return value == 3
        class Base(unittest.TestCase):
            def same(self, a, b):
                self.assertEqual(a, b)
    """,
    "tests/conftest.py": """
        import pytest
        @pytest.fixture
        def judge():
            def run(value):
                assert value
            return run
        @pytest.fixture
        def audited():
            log = []
            yield log
            assert log
    """,
    "tests/test_silent.py": """
        import pytest
        from shop import Cart, total, validate
        from tests.helpers import Base, assert_fine, compare, verify_total
        from tests.helpers import inner as look
        def test_total():  #!test-without-assertion
            total([1, 2])
        def test_two_prices():  #!test-without-assertion
            result = total([1, 2])
            print(result)
        def test_unknown_name():  #!test-without-assertion
            total([3])
        def test_size():  #!test-without-assertion
            cart = Cart()
            cart.add(1)
            cart.size()
        def test_cart_stores_the_price():  #!test-without-assertion
            cart = Cart()
            cart.add(1)
        def test_hollow():  #!test-without-assertion
            verify_total(total([1]))
        def test_hollow_by_return():  #!test-without-assertion
            assert_fine(total([1]))
        def test_unwritten():  #!test-without-assertion
            pass
        def test_through_helpers():
            compare(total([1]), 1)
        def test_through_an_alias():
            look(total([1]), 1)
        def test_through_a_fixture(judge):
            judge(total([1]))
        def test_through_a_teardown(audited):
            result = total(audited)
        def test_raising():
            with pytest.raises(TypeError):
                total(None)
        def test_mocked(mock):
            total(mock)
            mock.assert_called_once()
        def test_total_does_not_raise():
            total([])
        def test_good_order():
            validate([1])
        def test_speed(benchmark):
            benchmark(total, [1])
        @pytest.mark.skip
        def test_total_later():
            total([1])
        class TestInherited(Base):
            def test_total(self):
                self.same(total([1]), 1)
            def test_turned_off(self):
                pass
    """,
    "tests/test_twins.py": """
        def test_one():  #!shadowed-test
            assert f(1)
        def test_one():
            assert f(2)
        class TestA:  #!shadowed-test
            def test_x(self):
                assert f(1)
        class TestA:
            def test_x(self):  #!shadowed-test
                assert f(2)
            def test_x(self):
                assert f(3)
        class TestB:
            def test_x(self):
                assert f(1)
        class TestB(TestB):
            def test_y(self):
                assert f(1)
        if WINDOWS:
            def test_path():
                assert f(1)
        else:
            def test_path():
                assert f(2)
    """,
    "tests/test_circular.py": """
        from shop import Cart, total
        def test_inline():
            assert total([1]) == total([1])
        def test_bound():
            expected = total([1])
            assert total([1]) == expected
        def test_both_bound():
            prices = [1]
            expected = total(prices)
            result = total(prices)
            assert result == expected
        def test_is_deterministic():
            assert total([1]) == total([1])
        def test_order():
            assert total([1, 2]) == total([2, 1])
        def test_new_carts():
            assert Cart() == Cart()
        def test_adding_nothing(cart):
            before = cart.size()
            cart.add(0)
            assert cart.size() == before
    """,
    "tests/test_vacuous.py": """
        import unittest
        from shop import total
        def test_true():
            total([1])
            assert True  #!vacuous-assertion
        def test_tuple():
            assert (total([1]) == 2, "wrong")  #!vacuous-assertion
        def test_mock(mock):
            assert mock.called_once_with(1)  #!vacuous-assertion
        def test_bare():
            total([1]) == 2  #!vacuous-assertion
        def test_caught():
            try:
                assert total([1]) == 2
            except Exception as error:
                print(error)
        def test_verdict():
            return total([1]) == 2
        def test_reraised():
            try:
                assert total([1]) == 2
            except Exception:
                raise
        def test_narrow():
            try:
                assert total([1]) == 2
            except OSError:
                pass
        def test_branches():
            try:
                total(None)
                assert False
            except TypeError:
                assert True
        class Totals(unittest.TestCase):
            def test_two_values(self):
                self.assertTrue(total([1]), 2)  #!vacuous-assertion
            def test_message(self):
                self.assertTrue(total([1]), "empty")
    """,
}

JAVASCRIPT = {
    "src/shop.ts": "export function total(prices: number[]) { return prices.reduce((a, b) => a + b, 0) }",
    "test/helpers.ts": """
        export function same(a, b) { expect(a).toBe(b) }
        export const checkTotal = (value) => { console.log(value) }
    """,
    "test/shop.test.ts": """
        import { total } from "../src/shop"
        import { same, checkTotal } from "./helpers"
        describe("total", () => {
          it("of two", () => { total([1, 2]) })  //!test-without-assertion
          it("of three", async () => { const sum = await total([1, 2, 3]) })  //!test-without-assertion
          it("hollow", () => { checkTotal(total([1])) })  //!test-without-assertion
          it("helper", () => { same(total([1]), 1) })
          it("does not throw", () => { total([]) })
          it.skip("later", () => { total([1]) })
          it("of an alias", () => { type Prices = number[]; total([1] as Prices) })
          it("callback", (done) => { total([1], done) })
          it("served", () => request(app).get("/").expect(200))
          it("chai", () => { expect(total([1])).to.be.ok })
          it("should", () => { total([1]).should.equal(1) })
          it("no matcher", () => { expect(total([1]) === 1) })  //!vacuous-assertion
          it("uncalled", () => { expect(total([1])).toBeTruthy })  //!vacuous-assertion
          it("constant", () => { expect(true).toBe(true) })  //!vacuous-assertion
          it("caught", () => { try { expect(total([1])).toBe(2) } catch (e) {} })
          it("passed on", (done) => { try { expect(total([1])).toBe(2) } catch (e) { done(e) } })
          it("circular", () => { const e = total([1]); expect(total([1])).toEqual(e) })
          it("differs", () => { expect(total([1])).not.toBe(total([1])) })
          it.only("focused", () => { expect(total([1])).toBe(1) })
        })
    """,
}

GO = {
    "go.mod": "module example.com/shop\n",
    "shop.go": "package shop\nfunc Total(a, b int) int { return a + b }\n",
    "shop_test.go": """
        package shop
        import "testing"
        func same(t *testing.T, a, b int) { if a != b { t.Fatal(a) } }
        func checkTotal(t *testing.T, a int) { t.Helper(); t.Log(a) }
        func TestTotal(t *testing.T) { Total(1, 2) }  //!test-without-assertion
        func TestBlank(t *testing.T) { got := Total(1, 2); _ = got }  //!test-without-assertion
        func TestLogged(t *testing.T) { got := Total(1, 2); t.Logf("%d", got) }  //!test-without-assertion
        func TestHollow(t *testing.T) { checkTotal(t, Total(1, 2)) }  //!test-without-assertion
        func TestHelper(t *testing.T) { same(t, Total(1, 2), 3) }
        func TestLibrary(t *testing.T) { golden.Match(t, Total(1, 2)) }
        func TestTotalDoesNotPanic(t *testing.T) { Total(0, 0) }
        func TestSkipped(t *testing.T) { t.Skip("later"); Total(1, 2) }
        func BenchmarkTotal(b *testing.B) { Total(1, 2) }
        func TestCircular(t *testing.T) {
            want := Total(1, 2)
            if got := Total(1, 2); got != want { t.Errorf("%d", got) }
        }
        func TestTestify(t *testing.T) { assert.Equal(t, Total(1, 2), Total(1, 2)) }
    """,
}

RUST = {
    "Cargo.toml": '[package]\nname = "shop"\n',
    "tests/fail/bad_attribute.rs": "#[shop::test(1)]\nfn attribute() {}\n",
    "src/lib.rs": """
        pub fn total(prices: &[u32]) -> u32 { prices.iter().sum() }
        #[cfg(test)]
        mod tests {
            use super::*;
            fn same(a: u32, b: u32) { assert_eq!(a, b); }
            fn check_total(a: u32) { println!("{a}"); }
            fn is_send<T: Send>() {}
            #[test]
            fn test_total() { total(&[1, 2]); }  //!test-without-assertion
            #[test]
            fn total_of_two() { let _ = total(&[1, 2]); }  //!test-without-assertion
            #[test]
            fn printed() { let sum = total(&[1]); println!("{sum}"); }  //!test-without-assertion
            #[test]
            fn hollow() { check_total(total(&[1])); }  //!test-without-assertion
            #[test]
            fn helper() { same(total(&[1]), 1); }
            #[test]
            #[should_panic]
            fn total_of_too_much() { total(&[u32::MAX, 1]); }
            #[test]
            fn unwrapped() { total(&[1]).checked_sub(1).unwrap(); }
            #[test]
            fn bounds() { is_send::<u32>(); }
            #[test]
            fn circular() { let e = total(&[1, 2]); assert_eq!(total(&[1, 2]), e); }
            #[test]
            fn constant() { assert!(true); }  //!vacuous-assertion
        }
    """,
}


@pytest.mark.parametrize("files", [PYTHON, JAVASCRIPT, GO, RUST], ids=["python", "javascript", "go", "rust"])
def test_the_defects_are_found_and_no_look_alike(repo, files):
    assert reported(repo, files) == expected(files)


def test_odd_files_do_not_hide_the_others(repo):
    odd = {
        "tests/test_broken.py": b"def test_a(:\n  assert\n",
        "tests/test_deep.py": b"def test_a():\n    assert " + b"(" * 3000 + b"1" + b")" * 3000,
        "tests/test_crlf.py": b"\xef\xbb\xbfdef test_a():\r\n    assert (1, '\xff')\r\n",
        "tests/a.test.js": b"it(); it.only(); it('a', () => { expect() }); it.each`a`('b', () => new A)",
        "src/lib.rs": b"#[test]\nfn a() { assert_eq!(); assert!(); }",
        "a.py": b"with Lock(",
    }
    assert reported(repo, odd) == [("tests/test_crlf.py", 2, "vacuous-assertion")]


@given(st.lists(st.sampled_from(["a", "f(1, 2)", '"x, é"', "[1, (2, 3)]", "A { b: 1, c: 2 }", "&x.y()"]), min_size=1))
def test_a_macro_is_split_at_its_own_commas(arguments):
    tree = Tree.of("a.rs", "rust", f"fn a() {{ assert_eq!({', '.join(arguments)}); }}")
    assert macro_arguments(nodes.calls(tree)[0]) == arguments


def test_a_helper_or_a_branch_that_checks_nothing_is_no_assertion(repo):
    files = {
        "calc.py": "def add(a, b):\n    return a + b\ndef start():\n    connect()\n",
        "test_calc.py": """
            from calc import add, start
            def run(a, b):
                return add(a, b)
            def show(value):
                print(value)
            def boot():
                start()
            def test_one():  #!test-without-assertion
                run(1, 2)
            def test_two():  #!test-without-assertion
                show(add(1, 2))
            def test_three():
                boot()
        """,
        "calc.go": "package calc\nfunc Add(a, b int) int { return a + b }\n",
        "calc_test.go": """
            package calc
            func TestAdd(t *testing.T) {  //!test-without-assertion
                if got := Add(1, 2); got != 3 { t.Logf("got %d", got) }
            }
        """,
    }
    assert reported(repo, files) == expected(files)


def test_a_rule_that_fits_most_of_a_large_suite_is_left_out_with_a_note(repo):
    repo.write({"a.test.js": "".join(f"it('case {n}', () => {{ expect({n}, rule) }})\n" for n in range(151))})
    inquiry = inquiry_for(repo)
    assert findings(repo, "quality-resilience", inquiry=inquiry) == []
    assert inquiry.notes == ["vacuous-assertion was left out: it fits 151 of 151 tests."]
