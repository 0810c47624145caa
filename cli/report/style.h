#pragma once

namespace lakedex::cli {

inline constexpr const char* kReportStyle = R"(
:root { color-scheme: light dark; --current: #2f6fb3; --old: #a9c4e0; --log: #e08a1e; --faint: #8883; }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin: 2rem 0 .3rem; }
p { margin: .3rem 0; opacity: .8; overflow-wrap: anywhere; }
dl { display: flex; flex-wrap: wrap; gap: .7rem; }
dl div { border: 1px solid var(--faint); border-radius: 6px; padding: .4rem .9rem; }
dt { opacity: .7; }
dd { margin: 0; font-size: 1.3rem; }
.grid { overflow: auto; max-height: 36rem; }
table { border-collapse: collapse; width: 100%; }
th { position: sticky; top: 0; background: Canvas; }
th, td { padding: .2rem .6rem; border-bottom: 1px solid var(--faint); white-space: nowrap; }
.text { text-align: left; max-width: 30rem; overflow: hidden; text-overflow: ellipsis; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.bar { display: flex; width: 16rem; height: .8rem; background: var(--faint); }
.bar span { min-width: 2px; box-shadow: inset -1px 0 Canvas; }
.current { background: var(--current); }
.old { background: var(--old); }
.log { background: var(--log); }
.key span { display: inline-block; width: .7rem; height: .7rem; margin: 0 .3rem 0 .8rem; }
.ranges { display: grid; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)); gap: 1rem; margin-top: .8rem; }
figure { margin: 0; min-width: 0; }
figcaption, .ends span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
figcaption { font-weight: bold; }
figure svg { display: block; width: 100%; height: 6rem; background: var(--faint); fill: var(--current); }
.ends { display: flex; justify-content: space-between; gap: 1rem; font-size: .8rem; opacity: .7; }
)";

}  // namespace lakedex::cli
