"""A compiled expression is used again, but never after anything that could change it has changed."""

import subprocess

from command import CommandTest

RIGHT, WRONG = "0x7fff", "0x3fff"


class Cache(CommandTest):
    def sweep(self, *options, expression="uint16_t(a & MASK)", status=0, **env):
        arguments = ["sweep", "f16_abs", "--device=cpu", "--bits", "--expr", expression, *options]
        return self.report(*arguments, status=status, env={"XDG_CACHE_HOME": str(self.folder / "cache")} | env)

    def entries(self):
        return {entry: (entry.stat().st_ino, entry.stat().st_mtime_ns) for entry in self.folder.glob("cache/*/*")}

    def test_a_second_run_compiles_nothing_and_gives_the_same_report(self):
        self.write("my mask.h", f"#define MASK {RIGHT}")
        first = self.sweep("--include=my mask.h")
        stored = self.entries()
        second = self.sweep("--include=my mask.h")
        self.assertEqual((len(stored), self.entries()), (1, stored))
        self.assertEqual(first["environment"], second["environment"])
        self.write("my mask.h", f"#define MASK {RIGHT} // only a comment")
        self.assertNotEqual(self.sweep("--include=my mask.h")["environment"]["source"], first["environment"]["source"])

    def test_a_changed_flag_or_header_is_seen(self):
        self.sweep(f"--flag=-DMASK={RIGHT}")
        self.sweep(f"--flag=-DMASK={WRONG}", status=1)
        self.write("late/mask.h", f"#if __has_include(<off.h>)\n#define MASK 0\n#else\n#define MASK {RIGHT}\n#endif")
        options = ("--include=mask.h", "--flag=-Iearly", "--flag=-Ilate")
        for name, text in [("early/mask.h", f"#define MASK {WRONG}"), ("late/off.h", "")]:
            self.sweep(*options)
            added = self.write(name, text)
            self.sweep(*options, status=1)
            added.unlink()

    def test_what_the_preprocessor_does_not_read_is_not_cached(self):
        self.write("mask.h", "extern int mask();")
        for mask, status in [(RIGHT, 0), (WRONG, 1)]:
            self.write("mask.cpp", f"int mask() {{ return {mask}; }}")
            subprocess.run(["c++", "-c", "-fPIC", "mask.cpp"], cwd=self.folder, check=True)
            self.sweep("--include=mask.h", "--flag=mask.o", expression="uint16_t(a & mask())", status=status)
            self.sweep(CXX=self.script("wrapper", f'exec c++ -DMASK={mask} "$@"'), status=status)
        self.assertEqual(self.entries(), {})

    def test_a_damaged_or_unwritable_cache_does_no_harm(self):
        option = f"--flag=-DMASK={RIGHT}"
        self.sweep(option)
        (entry,) = self.entries()
        whole = entry.read_bytes()
        for damaged in (b"", whole[:4096], whole[:16] + bytes(len(whole) - 16)):
            entry.write_bytes(damaged)
            self.sweep(option)
            self.assertEqual(entry.read_bytes(), whole)
        self.sweep(option, XDG_CACHE_HOME="/dev/null")
