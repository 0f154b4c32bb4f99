"""The words that people put in headers and answers, in lower case without accents. A * is any ending."""

import re
import unicodedata

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    text = text.replace("đ", "d")  # Unicode does not part the stroke from the letter
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def any_of(phrases: str) -> str:
    """A pattern for any of the phrases between commas. Scripts that have no spaces match anywhere."""
    listed = sorted((unaccented(" ".join(phrase.split())) for phrase in phrases.split(",")), key=len)[::-1]
    spaced = "|".join(phrase.replace("*", r"\w*") for phrase in listed if not _UNSPACED.search(phrase))
    return "(?:{})".format("|".join([rf"\b(?:{spaced})\b", *filter(_UNSPACED.search, listed)]))


# Whom a header may mean. The first two say which party it is; the others could be either.
PARTIES = {
    "author": any_of(
        """author, authors, reviewee*, assessee*, evaluatee*, evaluee*, ratee, ratees, gradee*, appraisee*,
        examinee*, testee*, recipient, recipients, receiver, writer, writers, presenter, presenters, speaker,
        candidate, owner, target, performer, learner assessed, test taker, autor, autora, auteur, autore,
        verfasser*, evaluado, evaluada, avaliado, avaliada, evalue, valutato, valutata, bewertete*,
        beoordeelde, dinilai, degerlendirilen, ocenian*, expositor*, apresentador*, presentador*, ponente,
        vortragende*, penyaji, автор, оцениваем*,
        nguoi duoc danh gia, duoc danh gia, 被評, 被评, 受評, 受评, 作者, 発表者,
        被评价者, 被评价人, 被评人, 被評価者, 被評者, 受評者, 피평가자,
        評価対象, 报告人, 報告人, 汇报人, 피평가, 발표자, 평가 대상, 평가대상"""
    ),
    "reviewer": any_of(
        """reviewer, reviewers, assessor, assessors, assesser, evaluator, evaluators, rater, raters, ranker,
        rankers, grader, graders, marker, markers, giver, judge, judges, appraiser, examiner, scorer, referee,
        perceiver, nominator, sender, puanlay*,
        annotator, coder, observer, voter, reader, critic, juror, evaluador*, avaliador*, revisor*, revisore,
        evaluateur*, evaluatrice, correcteur*, relecteur*, juez, jurado, valutatore, bewerter*, bewertende*,
        gutachter*, beurteiler*, beoordelaar*, penilai, degerlendiren, degerlendiric*, oceniajacy, recenzent,
        рецензент, оценщик, эксперт, nguoi danh gia, 評価者, 评价人, 评价者, 評分者, 评分人, 评分者, 評分人,
        评委, 評審, 评审人, 採点者, 평가자"""
    ),
    "member": any_of(
        """member, members, teammate, teammates, team mate, groupmate, group mate, partner, classmate,
        colleague, companero, companera, integrante, miembro, colega, membro, membre, coequipier, mitglied,
        teammitglied, gruppenmitglied, teamlid, groepslid, anggota, teman, rekan, 组员, 組員, 成员, メンバー,
        팀원, 조원"""
    ),
    "peer": any_of("peer, peers, buddy, 同伴, 同儕, 互评, 互評"),
    "team": any_of(
        """team, teams, group, groups, grp, equipo, grupo, equipe, groupe, gruppe, gruppo, groep, kelompok,
        grup, grupa, nhom, группа, команда, 小组, 小組, 组别, 組別, 组号, 班番号, グループ, チーム, 팀"""
    ),
    "work": any_of(
        """submission, paper, document, essay, project, presentation, poster, talk, work, script, report,
        video, pitch, proposal, artifact, artefact, portfolio, speech, trabajo, trabalho, proyecto, projeto,
        projet, projekt, vortrag, ensayo, 作品"""
    ),
    "respondent": any_of("respondent, responder, submitter, 回答者, 提交者, 填写人"),
    "person": any_of(
        """student, students, stud, stu, pupil, learner, user, person, participant, subject, trainee,
        employee, alumno, alumna, estudiante, aluno, aluna, etudiant, etudiante, eleve, studente, schuler*,
        studierende*, leerling, siswa, mahasiswa, ogrenci, студент, 学生, 學生, 학생"""
    ),
    "item": any_of("item, object, entry, sample"),
}
# How someone is identified, the surest first: two students can share a name.
KEYS = {
    "id": any_of(
        """id, ids, uid, sid, pid, userid, number, num, no, nr, code, identifier, roll, matric*, netid,
        numero, codigo, nummer, nomor, nim, npm, nrp, 学号, 學號, 学籍番号, 番号, 编号, 학번"""
    ),
    "email": any_of(
        """email, e mail, mail, username, user name, login, correo, courriel, почты, メール, 邮箱, 電子郵件,
        电子邮件, 이메일"""
    ),
    "name": any_of(
        """name, names, surname, pseudonym, alias, nickname, nombre, nombres, nome, nom, prenom, naam, nama,
        vorname, nachname, imie, ad soyad, имя, фио, фамилия, ho va ten,
        姓名, 氏名, 名前, 名字, 이름, 성명"""
    ),
}
YOURS = any_of(
    """your, yours, my, who are you$, tu, su, seu, sua, votre, ton, dein, deine, ihr, ihre, tuo, jouw, uw, je,
    anda, kamu, ваш*, あなた, 自分, 你的, 您的, 본인"""
)
SELF = any_of("self, yourself, myself, your own, my own, me, autoevalua*, autoavalia*, selbst*, 自评, 自己")
# Words that add nothing to 'the reviewer's name'.
FILLER = any_of(
    """the, of, a, s, is, who, what, which, please, select, choose, enter, type, write, here, below, full,
    first, last, and, or, sortable, sis, text, address, own, other, selected choice, title, de, del, do, da,
    du, des, der, la, le, el, l, d, o, di, van, van de, yang, completo, complet, lengkap, y, e, et, apellido*,
    direccion, electronico, endereco, adresse, alamat, indirizzo, adres, адрес, электронной, 의, の, アドレス,
    地址, 주소, 者, 人"""
)
ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|one|two|three|four|five|six|seven|eight"
STAFF = any_of(
    """instructor*, teacher*, staff, tutor*, ta, lecturer*, professor*, prof, teaching assistant, faculty,
    expert, profesor*, docent*, enseignant*, professeur*, insegnante, lehrer*, lehrkraft, dozent*, dosen,
    guru, ogretmen, nauczyciel*, преподавател*, учител*, 教师, 教師, 老师, 老師, 教員, 교사, 교수"""
)
SCORE = any_of(
    """score, rating, points, mark, grade, nota, puntuacion, puntaje, calificacion, pontuacao, punkte,
    bewertung, punteggio, voto, cijfer, nilai, skor, puan, ocena, оценка, балл,
    分数, 得分, 评分, 評分, 点数, 점수"""
)

# Whole headers, by the role that they name.
_NUMBERED = "( id| name| no| number| title| code)?"
_SHOWN = "( ?(candidate|script|item|representation|essay|text|work|submission|portfolio) ?)"
ROLES = {
    "role": "(review |rating |assessment |reviewer |rater |evaluation )?(type|role), kind, stage, phase",
    "criterion": "(criterion|criteria|dimension|question|criterio|critere|kriterium)( id| name)?",
    "score": f"((text|peer|given|review|peer review|assigned) )?{SCORE}( given| awarded| value)?",
    "rank": "(peer )?(rank|ranking|place|rang)( given)?",
    "review": "review, (review|assessment|comparison) id",
    "round": "(round|draft)( number| no| id)?, ronda, rodada, runde",
    "reference": "reference( score| rating)?, answer key, key rating",
    "helpfulness": """(review |feedback )?helpfulness( rating| score)?,
        helpfulness of (the )?(review|feedback), how helpful (is|was) (this|the) (review|feedback),
        back ?(review|eval|evaluation)( rating| score| helpfulness)*""",
    "url": "((submission|work|essay|paper|project) )?url, (submission|work) link",
    "override": "override",
    "course": f"course{_NUMBERED}",
    "assignment": f"(assignment|homework|hw){_NUMBERED}, event",
    "instructor_grade": f"{STAFF}( s)? ({SCORE}|total), true {SCORE}, ground truth( {SCORE})?",
    "self_rating": "self (rating|score|assessment|grade|mark|evaluation)( rating| score)?",
    "winner": f"{_SHOWN}?(chosen|winner|winning|won|win|preferred|better|selected){_SHOWN}?{_NUMBERED}",
    "loser": f"""{_SHOWN}?(not ?(chosen|preferred|selected)|loser|losing|lost|loss|worse
        |rejected){_SHOWN}?{_NUMBERED}""",
    # These are so only where they tell one reviewer's scores for one author apart.
    "maybe_criterion": f"""(item|trait|aspect|category|skill|competency|competence|domain|attribute|indicator
        |measure|metric|variable|rubric|rubric item|rubric row|component|question|pregunta|frage)
        ({_NUMBERED}| text)""",
    "maybe_assignment": f"""(task|prompt|week|sprint|session|exercise|activity|lab|milestone|iteration
        |occasion|assessment|tarea|actividad|atividade|aufgabe|semana|tugas){_NUMBERED}""",
    "section": f"(section|class|cohort|semester|term|period|seccion|turma|klasse|kelas|班级){_NUMBERED}",
}
FORM_TIME = any_of(
    """timestamp, time stamp, completion time, start time, start date, recorded date, submitted at,
    submitted on, submission time, date submitted, marca temporal, carimbo de data, horodateur, horodatage,
    zeitstempel, informazioni cronologiche, tijdstempel, cap waktu, stempel waktu, zaman damgas*, sygnatura
    czasowa, hora de inicio, heure de debut, startzeit, begintijd, отметка времени, dau thoi gian,
    タイムスタンプ, 时间戳记, 時間戳記, 提交时间, 提交答卷时间, 開始時刻, 타임스탬프"""
)
TOTAL = re.compile(
    r"^(grand )?(totals?|sum|raw score|totale|totaal|summe|suma|soma|jumlah|toplam|tong|итого)\b"
    r"(?! (impression|effort|contribution|quality|performance))|^gesamt(?!eindruck|bewertung|urteil)"
    r"|\b((sub ?)?total|sum)( score| points| marks?)?$|总分|總分|合計|合计|총점"
)
MAY_BE_TOTAL = re.compile(r"\b(overall|final|weighted|composite|result|total|gesamt\w+)\b")
NOT_A_RATING = re.compile(
    # By the first word,
    r"^(id|timestamp|date|avg|average|mean|median|sd|std\w*|variance|num|n|unnamed|comments?|duration|ip"
    r"|time (spent|taken|on|to|in)|(number|no) of|(days|hours|minutes) (late|spent)|location|promedio|moyenne"
    r"|how (long|many (minutes|hours)) did|mittelwert|durchschnitt|rata rata)\b"
    # the last of a few,
    r"|^(\w+ ){0,3}(ids?|uid|number|no|nr|s|count|average|avg|mean|median|percent|percentage|timestamp"
    r"|date|at|email|name|comments?|remarks?|notes?|penalty|weight|index|rci|deviation|sd|hours|minutes"
    r"|mins|seconds|secs?|ms|ip|comentarios?|commentaires?|kommentar)( \d+)?$"
    # any words,
    r"|\bback ?(review|eval)|\bhow helpful (is|was) (this|the) (review|feedback)|平均|所用时间|序号|评语"
    r"|\b(confident|sure|certain|familiar) (are|were) you\b|\byour (confidence|expertise)\b"
    r"|\bdo you know\b|\b(add|rate|evaluate|review|have|is there) another\b"
    # or the whole.
    r"|^(\w+ )?(time|feedback|attempt|version|section|year|status|state|duration|order|set|age|gender|sex)$"
    r"|^((final|weighted|current|max|maximum|possible) (score|grade|mark|points)|points possible|out of"
    r"|max|min|row|late|words|pages|gpa|completed|submitted|finished|seq|sequence|day|month|response type"
    r"|trial|wave|cond|condition|rt|wc|friendship|familiarity|acquaintance|closeness"
    r"|treatment|anonymous|dauer|duracion|duree|palabras|minutos"
    r"|filter|dyad|grade level"
    r"|(reviewer|author|rater) \w+|(review|comment|feedback) (accuracy|length|words))$"
)
ASKS_FOR_WORDS = any_of(
    """comment*, comentario*, observac*, suggestion*, saran, remarks, why, explain, one thing,
    コメント, 感想, 의견"""
)
# A criterion if it rises with the others, and otherwise something that a study also asked the reviewer.
MAY_BE_ABOUT_REVIEWER = any_of(
    "confidence, certainty, difficulty, expertise, friend*, familiar*, liking, know, knows, anxiety, mood"
)
# They tell the criteria from the people in a header such as 'Clarity [Ann]'.
ABOUT_QUALITY = any_of(
    """rate, rank, how, overall, clarity, clear, content, delivery, organi*, structure, quality, effort,
    contribut*, participat*, communicat*, teamwork, cooperat*, collaborat*, attend*, prepar*, creativ*,
    original*, style, grammar, evidence, argument*, logic, flow, design, knowledge, leadership, reliab*,
    attitude, skill*, performance, accuracy, engag*, visual*, slides, voice, time, timing, eye, language,
    introduction, conclusion, research, analysis, understanding, relevance, confidence"""
)
# Usual scales of answers, worst first.
SCALES = [
    scale.split(", ")
    for scale in (
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "strongly disagree, disagree, neither agree nor disagree, agree, strongly agree",
        "strongly disagree, somewhat disagree, neither agree nor disagree, somewhat agree, strongly agree",
        "poor, fair, good, excellent",
        "poor, fair, good, very good, excellent",
        "very poor, poor, average, good, excellent",
        "never, rarely, sometimes, often, always",
        "never, rarely, sometimes, usually, always",
        "beginning, developing, proficient, exemplary",
        "no, partly, yes",
        "low, medium, high",
        "f, d, c, b, a",
        "e, d, c, b, a",
    )
]
SCALE_WORDS = frozenset(word for scale in SCALES for word in scale)
