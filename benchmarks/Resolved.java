// Where javac says that each call leads, and which methods override which, for callers.py.
// It reads the files' paths from standard input, and prints `kind place place`, with tabs between.

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Resolved {
    public static void main(String[] arguments) throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var paths = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromStrings(paths);
        var options = List.of("-proc:none", "-encoding", "UTF-8", "-XDshould-stop.ifError=FLOW");
        var task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, options, null, files);
        var units = task.parse();
        task.analyze();

        var declared = new HashMap<Element, String>();
        var called = new HashMap<String, Element>();
        units.forEach(unit -> new Scanner(Trees.instance(task), declared, called).scan(unit, null));
        called.forEach((place, method) -> print("definition", place, declared.getOrDefault(method, "\t0\t0")));
        var classes = new HashSet<TypeElement>();
        declared.keySet().forEach(method -> classes.add((TypeElement) method.getEnclosingElement()));
        var elements = task.getElements();
        for (var type : classes) {
            var members = elements.getAllMembers(type).stream().filter(declared::containsKey).toList();
            declared.forEach((base, place) -> members.stream()
                .filter(member -> member.getSimpleName().equals(base.getSimpleName()))
                .filter(member -> elements.overrides((ExecutableElement) member, (ExecutableElement) base, type))
                .forEach(member -> print("implementation", place, declared.get(member))));
        }
    }

    static void print(String... fields) {
        System.out.println(String.join("\t", fields));
    }

    static class Scanner extends TreePathScanner<Void, Void> {
        final Trees trees;
        final Map<Element, String> declared;
        final Map<String, Element> called;

        Scanner(Trees trees, Map<Element, String> declared, Map<String, Element> called) {
            this.trees = trees;
            this.declared = declared;
            this.called = called;
        }

        @Override
        public Void visitMethod(MethodTree method, Void unused) {
            if (method.getReturnType() != null && trees.getElement(getCurrentPath()) != null && end(method) > 0) {
                try {
                    var source = getCurrentPath().getCompilationUnit().getSourceFile().getCharContent(true).toString();
                    var name = source.indexOf(method.getName().toString(), (int) end(method.getReturnType()));
                    declared.put(trees.getElement(getCurrentPath()), place(name));
                } catch (IOException error) {
                    throw new UncheckedIOException(error);
                }
            }
            return super.visitMethod(method, unused);
        }

        @Override
        public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
            record(new TreePath(getCurrentPath(), call.getMethodSelect()));
            return super.visitMethodInvocation(call, unused);
        }

        @Override
        public Void visitMemberReference(MemberReferenceTree reference, Void unused) {
            record(getCurrentPath());
            return super.visitMemberReference(reference, unused);
        }

        void record(TreePath name) {
            if (trees.getElement(name) instanceof ExecutableElement method && end(name.getLeaf()) > 0) {
                called.put(place(Math.max(0, end(name.getLeaf()) - method.getSimpleName().length())), method);
            }
        }

        long end(Tree tree) {
            return trees.getSourcePositions().getEndPosition(getCurrentPath().getCompilationUnit(), tree);
        }

        String place(long offset) {
            var unit = getCurrentPath().getCompilationUnit();
            var line = unit.getLineMap().getLineNumber(offset);
            return unit.getSourceFile().getName() + "\t" + line + "\t" + (offset - unit.getLineMap().getStartPosition(line));
        }
    }
}
