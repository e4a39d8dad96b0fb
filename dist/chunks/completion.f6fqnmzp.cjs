"use strict";Object.defineProperty(exports,Symbol.toStringTag,{value:`Module`});const e=require("./base.mgtpz907.cjs");function t({path:t,commands:n,flags:r,argument:i}){let a=r.map(({name:e,values:t})=>`-${e}${t?`=`:``}`);return[[`${t}:`,n.length?n.map(({name:e})=>e):i],[`${t}:-`,a],...r.flatMap(({name:e,values:n})=>n?[[`${t}:${e}`,n]]:[])].map(([t,n])=>`    ${e.ta(t)}) from=(${n===`files`?`-f`:n===`folders`?`-d`:`-W ${e.ta(n.join(` `))}`}) ;;`)}const n=e=>`'${e.replace(/['\\]/g,`\\$&`)}'`;function r(e){return e===`files`?`-F`:`-f -a ${n(e===`folders`?`(__fish_complete_directories)`:e.join(` `))}`}function i({path:e,commands:t,flags:i,argument:a}){return[r(a),...t.map(({name:e,description:t})=>`-a ${e} -d ${n(t)}`),...i.map(({name:e,description:t,values:i})=>`-o ${e} -d ${n(t)}${i?` -r ${r(i)}`:``}`)].map(t=>`complete -c planlock -n ${n(`__planlock_at ${e}`)} ${t}`)}const a={name:`help`,description:`show the flags, with examples`},o={name:`chdir`,description:`work in this folder`,values:`folders`},s={name:`stack`,description:`work on this stack, as planlock.yml sets it up`,values:[]},c={name:`no-color`,description:`print no colour`};function l(e){let t=e.argChoices??(e.flags.endsWith(`file>`)?`files`:[]);return{name:e.name(),description:e.description,values:e.required?t:void 0}}function u(e,t=e.name()){var n;let r=e.options.filter(({hidden:e})=>!e).map(l),i=e.parent?e.commands.length?[]:[c]:[o,s];return[{path:t,commands:e.commands.map(e=>({name:e.name(),description:e.description()})),flags:[...r,...i,a],argument:(n=e.registeredArguments[0])?.argChoices??(/^(file|plan)$/.test(n?.name()??``)?`files`:[])},...e.commands.flatMap(e=>u(e,`${t} ${e.name()}`))]}const d=e=>`_${e.replace(/\W/g,`_`)}`;function f(e){return typeof e==`string`?e===`files`?`_files`:`_files -/`:`(${e.join(` `)} )`}function p({name:e,description:t,values:n}){let r=`[${t.replace(/[[\]\\]/g,`\\$&`)}]`;return n?`*-${e}=${r}:${e}:${f(n)}`:`-${e}${r}`}function m({path:t,commands:n,flags:r,argument:i}){let a=r.map(t=>e.ta(p(t))).join(` `);return n.length?[`local curcontext=$curcontext state line offered=(${n.map(({name:t,description:n})=>e.ta(`${t}:${n}`)).join(` `)})`,`_arguments -C ${a} '1:command:->command' '*::argument:->rest'`,`if [[ $state == command ]]; then _describe command offered; return; fi`,`[[ $state == rest ]] || return`,`local next=${d(t)}_\${words[1]//-/_}`,`(( $+functions[$next] )) && $next`]:[`_arguments ${a} ${e.ta(`*:argument:${f(i)}`)}`]}const h={bash:function(n){return`_planlock() {
  local line=\${COMP_LINE:0:COMP_POINT} words word place=planlock flag= current= from=()
  # COMP_WORDS is split at every "=", so the line is split afresh.
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] || { current=\${words[\${#words[@]}-1]}; unset "words[\${#words[@]}-1]"; }
  for word in "\${words[@]:1}"; do
    if [[ $flag ]]; then flag=; continue; fi
    case "$place:\${word#"\${word%%[!-]*}"}" in ${n.flatMap(({path:t,flags:n})=>n.filter(({values:e})=>e).map(({name:n})=>e.ta(`${t}:${n}`))).join(`|`)}) [[ $word == -* ]] && flag=\${word#"\${word%%[!-]*}"} ;; esac
    case "$place $word" in ${n.map(({path:t})=>e.ta(t)).join(`|`)}) place="$place $word" ;; esac
  done
  [[ $current == --* ]] && current=\${current#-}
  case $flag:$current in
    :-*=*) flag=\${current%%=*}; flag=\${flag#-}; current=\${current#*=} ;;
    :-*) flag=- ;;
  esac
  case "$place:$flag" in
${n.flatMap(t).join(`
`)}
    *) return ;;
  esac
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "\${from[@]}" -- "$current")
  [[ \${from[0]} != -W ]] && compopt -o filenames 2>/dev/null
  [[ \${COMPREPLY[0]} == -*= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -F _planlock planlock
`},zsh:function(e){return`${e.map(e=>`${d(e.path)}() {
  ${m(e).join(`
  `)}
}
`).join(``)}(( $+functions[compdef] )) || { autoload -U compinit && compinit }
compdef _planlock planlock
`},fish:function(e){return`function __planlock_at
  set -l place planlock
  set -l before
  for word in (commandline -opc)[2..-1]
    if not contains -- "$before" -chdir -stack; and contains -- "$place $word" ${e.map(({path:e})=>n(e)).join(` `)}
      set place "$place $word"
    end
    set before $word
  end
  test "$place" = "$argv"
end
complete -c planlock -e
${e.flatMap(i).join(`
`)}
`}};exports.register=function(t,{terminal:n}){let r=t.command(`completion`).description(`Print the script that completes commands and flags in a shell`).addArgument(new e.la(`<shell>`,`the shell`).choices(Object.keys(h)));e.kt(r,`completion bash > ~/.local/share/bash-completion/completions/planlock`,`completion zsh > ~/.planlock.zsh   # and source it in ~/.zshrc`,`completion fish > ~/.config/fish/completions/planlock.fish`).action(e=>n.write(h[e](u(t))))};