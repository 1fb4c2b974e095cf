@import dev.tarn.model.ObjectType
@import dev.tarn.model.QualifiedName
@import dev.tarn.console.DisplayFormatter
@import dev.tarn.console.pages.JobPages
@import dev.tarn.console.Links
@import dev.tarn.console.ConsoleRequest
@import dev.tarn.maintenance.jobs.Job
@import java.time.Duration
@param ConsoleRequest visit
@param Job job
!{String title = DisplayFormatter.capitalizeWord(job.kind()) + " " + job.object();}
@template.parts.Live(visit = visit, title = title, url = Links.createLink(job), open = JobPages.isOpen(job), above = @`
  <nav class="crumbs" aria-label="Path"><a href="/admin/jobs">Jobs</a></nav>
  <div class="heading">
    <h1>${title}</h1>
    @if(!job.kind().equals("purge") && !job.kind().equals("erase-where"))<div class="actions"><a class="button" href="${Links.createLink(ObjectType.TABLE, QualifiedName.parse(job.object()))}/health">Open the table</a></div>@endif
  </div>
`, content = @`
  <dl class="card pairs">
    <div><dt>State</dt><dd role="status">@template.parts.State(job)</dd></div>
    <div><dt>Created</dt><dd>@template.parts.Time(job.createdAt())</dd></div>
    @if(!JobPages.isOpen(job))<div><dt>Took</dt><dd>${DisplayFormatter.formatDuration(Duration.between(job.createdAt(), job.dueAt()))}</dd></div>@endif
    @if(job.state() == Job.State.WAITING)<div><dt>Due</dt><dd>@template.parts.Time(job.dueAt())</dd></div>@endif
    @if(job.attempts() > 1)<div><dt>Attempts</dt><dd>${job.attempts()}</dd></div>@endif
    @if(!job.report().isEmpty())
      <div><dt>${JobPages.isOpen(job) ? "Progress" : "Report"}</dt><dd class="effects plain">@for(String line : job.report().lines().toList())<p>${DisplayFormatter.capitalizeWord(line)}</p>@endfor</dd></div>
    @endif
  </dl>
`)
