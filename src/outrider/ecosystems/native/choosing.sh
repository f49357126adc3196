# Prints the options that make CTest run the programs into which these sources were compiled.
# It prints nothing, so that all tests run, if one of them is in no such program.
build=$1
shift
numbers=
for source in "$@"; do
    targets=$(find "$build" -path '*.dir/*' -name "${source##*/}.o" | sed 's|.*CMakeFiles/||; s|\.dir/.*||')
    [ -n "$targets" ] || exit 0
    for target in $targets; do
        found=$(ctest --test-dir "$build" --show-only --verbose | awk -v program="/$target" '
            /^[0-9]+: Test command: / {
                gsub(/[";=]/, " ")
                if (index($0 " ", program " ")) printf ",%d", $1
            }')
        [ -n "$found" ] || exit 0
        numbers=$numbers$found
    done
done
echo "--tests-information 0,0,0$numbers"
